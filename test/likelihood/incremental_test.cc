// The incremental likelihood against fresh evaluations.
#include <cmath>
#include <thread>

#include "src/likelihood/editable_tree.h"
#include "test/support/problems.h"

namespace felsen {
namespace {

using testing::error_of;
using testing::Random;
using testing::says;

bool holds(const IncrementalLikelihood& state, int ancestor, int node) {
  return node == ancestor || (node != state.root() && holds(state, ancestor, state.parent(node)));
}

/// Makes the move if it is allowed, which it returns, and else expects it to be refused.
bool attempt(bool is_allowed, const std::function<void()>& move) {
  if (is_allowed) {
    move();
  } else {
    EXPECT_THROW(move(), InputError);
  }
  return is_allowed;
}

bool swap(IncrementalLikelihood& state, int a, int b) {
  const bool is_allowed = state.can_swap_subtrees(a, b);
  EXPECT_EQ(is_allowed, a == b || !(holds(state, a, b) || holds(state, b, a)));
  return attempt(is_allowed, [&] { state.swap_subtrees(a, b); });
}

bool regraft(IncrementalLikelihood& state, int subtree, int onto, double share) {
  const bool is_allowed = state.can_regraft(subtree, onto);
  if (const int above = state.parent(subtree); above != state.root()) {
    EXPECT_EQ(is_allowed, state.children(above).size() == 2 && !holds(state, subtree, onto));
  }
  return attempt(is_allowed, [&] { state.regraft(subtree, onto, share); });
}

/// Returns false if the move that was drawn is not allowed.
bool propose(IncrementalLikelihood& state, Random& random) {
  const auto branch = [&] { return static_cast<int>(random() % state.root()); };
  const int node = branch();
  const int other = branch();
  const auto kind = random() % 8;
  if (kind < 2) {
    state.set_length(node, random() % 10 == 0 ? 0 : testing::uniform(random, 0, 0.3));
  } else if (kind < 4) {
    if (state.parent(node) == state.root()) return false;
    const std::span uncles = state.children(state.parent(state.parent(node)));
    return swap(state, node, uncles[random() % uncles.size()]);
  } else if (kind < 5) {
    return swap(state, node, other);
  } else if (kind < 7) {
    return regraft(state, node, other, testing::uniform(random, 0, 1));
  } else {
    const auto& list = state.parameters().list();
    Parameter changed = list.at(random() % list.size());
    std::ranges::reverse(changed.values);
    if (changed.domain != Domain::kSimplex) changed.values[0] = testing::uniform(random, 0.1, 0.9);
    state.set_parameter(changed.name, changed.values);
  }
  return true;
}

Parameters parameters_of(const IncrementalLikelihood& state, const Likelihood& fresh) {
  Parameters parameters = fresh.parameters(state.tree());
  for (const Parameter& own : state.parameters().list()) parameters[own.name] = own.values;
  return parameters;
}

void expect_fresh_derivatives(IncrementalLikelihood& state, const Likelihood& fresh, int node) {
  std::vector<double> along(state.root());
  along[node] = 1;
  const Evaluation want = fresh.evaluate(fresh.topology(state.tree()), parameters_of(state, fresh),
                                         {true, Parameters({{"branch_lengths", along}})});
  const auto [value, first, second] = state.derivatives(node);
  EXPECT_TRUE(testing::near({value, first, second},
                            {want.log_likelihood, want.gradient["branch_lengths"][node],
                             want.hvp["branch_lengths"][node]},
                            1e-8));
}

/// For a few targets in any order. Each move is made on a copy of the tree.
void expect_scores_of_the_moves(IncrementalLikelihood& state, const Likelihood& fresh,
                                Random& random) {
  const int subtree = static_cast<int>(random() % state.root());
  std::vector<int> targets;
  for (const int onto : {state.parent(subtree), -1, -1, -1, state.parent(subtree)}) {
    targets.push_back(onto >= 0 ? onto : static_cast<int>(random() % state.root()));
    if (!state.can_regraft(subtree, targets.back())) targets.pop_back();
  }
  const Tree before = state.tree();
  const std::vector<double> scores = state.regraft_scores(subtree, targets, 0.3);
  ASSERT_EQ(to_newick(state.tree()), to_newick(before));
  // Which child of the root moves depends on their order, which a `Tree` does not keep.
  if (state.parent(subtree) == state.root() &&
      !std::ranges::is_sorted(state.children(state.root())))
    return;

  for (std::size_t i = 0; i < targets.size(); ++i) {
    EditableTree moved(before.parents(), before.lengths());
    moved.regraft(subtree, targets[i], 0.3);
    const Tree tree = moved.tree(before.labels());
    Parameters parameters = parameters_of(state, fresh);
    parameters["branch_lengths"] = tree.lengths();
    const double want = fresh.evaluate(fresh.topology(tree), parameters).log_likelihood;
    EXPECT_TRUE(scores[i] == want || std::abs(scores[i] - want) < 1e-10 * std::abs(want))
        << scores[i] << " " << want;
  }
}

void expect_fresh_values(const std::vector<Partition>& partitions, const Tree& start, int moves) {
  Random random(moves);
  const Likelihood fresh(partitions);
  IncrementalLikelihood state(partitions, start);
  for (int done = 0; done < moves;) {
    if (random() % 8 == 0) expect_scores_of_the_moves(state, fresh, random);
    const double before = state.log_likelihood();
    const std::string tree_before = to_newick(state.tree());
    for (int count = 1 + static_cast<int>(random() % 3); count > 0; --count) {
      if (propose(state, random)) ++done;
      if (random() % 4 == 0) state.log_likelihood();
    }
    const double want =
        fresh.evaluate(fresh.topology(state.tree()), parameters_of(state, fresh)).log_likelihood;
    if (std::isfinite(want) && random() % 4 == 0) {
      expect_fresh_derivatives(state, fresh, static_cast<int>(random() % state.root()));
    }
    if (random() % 4 == 0) expect_scores_of_the_moves(state, fresh, random);
    if (std::isinf(want)) {
      ASSERT_EQ(state.log_likelihood(), want);
    } else if (random() % 5 != 0) {
      ASSERT_NEAR(state.log_likelihood(), want, 1e-10 * std::abs(want)) << "after " << done;
    }
    if (std::isfinite(want) && random() % 2 == 0) {
      state.accept();
    } else {
      state.reject();
      ASSERT_EQ(state.log_likelihood(), before);
      ASSERT_EQ(to_newick(state.tree()), tree_before);
    }
  }
}

Partition partition(const std::string& name, const Tree& tree, const std::string& model,
                    std::size_t sites) {
  const Model parsed = Model::parse(model);
  const Alphabet alphabet = parsed.alphabet_for({});
  return {name,
          SitePatterns(simulate(tree, parsed, alphabet, sites, 1), alphabet, tree.tip_names()),
          parsed};
}

TEST(Incremental, EqualsAFreshEvaluationThroughTenThousandMoves) {
  Random random(1);
  const Tree tree = testing::random_tree(random, 14, 2, 2);
  expect_fresh_values({partition("", tree, "GTR+FO+I+G4", 300)}, tree, 10'000);
}

TEST(Incremental, AlsoWithPolytomiesPartitionsAndOtherAlphabets) {
  Random random(2);
  for (const Tree& tree :
       {testing::random_tree(random, 12, 1, 4), parse_tree("(a:1,(b:1,c:1,d:1):1,(e:1,f:1):1);")}) {
    expect_fresh_values({partition("p", tree, "HKY+G3", 40), partition("q", tree, "LG+I", 20),
                         partition("r", tree, "BIN+FO+ASC", 20)},
                        tree, 500);
  }
}

TEST(Incremental, AlsoWhereMessagesAreRescaled) {
  Random random(3);
  const Tree tree = testing::random_tree(random, 500, 2, 2);
  const SitePatterns patterns(testing::random_alignment(random, tree, 20, "ACGT"), {},
                              tree.tip_names());
  expect_fresh_values({{"", patterns, Model::parse("K80+G4")}}, tree, 200);
}

TEST(Incremental, RegraftingMovesOneSubtreeAndKeepsTheTotalLength) {
  const auto regrafted = [](const char* text, int subtree, int onto) {
    const Tree tree = parse_tree(text);
    IncrementalLikelihood state({partition("", tree, "JC", 5)}, tree);
    state.regraft(subtree, onto, 0.25);
    return to_newick(state.tree());
  };
  EXPECT_EQ(regrafted("((a:1,b:2):3,c:4,d:8);", 0, 4), "(b:5,(a:1,d:2):6,c:4);");
  EXPECT_EQ(regrafted("((a:4,b:2):3,c:4,d:8);", 3, 0), "(b:2,(a:1,c:4):3,d:11);");
  EXPECT_EQ(regrafted("((a:4,b:2):3,c:4);", 3, 0), "(b:2,(a:1,c:7):3);");
}

TEST(Incremental, TheRootMayGainChildren) {
  const Tree tree = parse_tree("((a:.1,b:.2,c:.1,f:.1):.1,(d:.1,e:.3):.2,g:.1);");
  const Alignment alignment{
      {{"a", "A"}, {"b", "A"}, {"c", "C"}, {"d", "A"}, {"e", "G"}, {"f", "A"}, {"g", "T"}}};
  IncrementalLikelihood state(alignment, tree, Model::parse("JC"));
  for (const auto& [a, b] : {std::pair(2, 3), {6, 8}}) state.swap_subtrees(a, b);
  for (const auto& [a, b] : {std::pair(6, 4), {5, 6}, {5, 1}, {1, 0}}) state.regraft(a, b);
  for (const auto& [a, b] : {std::pair(8, 2), {8, 5}}) state.swap_subtrees(a, b);
  EXPECT_NEAR(state.log_likelihood(),
              testing::evaluate(alignment, state.tree(), "JC").log_likelihood, 1e-12);
}

TEST(Incremental, AChangeThatIsRefusedChangesNothing) {
  const Tree tree = parse_tree("((a:1,b:1):1,(c:1,d:1,e:1):1);");
  IncrementalLikelihood state({partition("", tree, "K80", 9)}, tree);
  const double before = state.log_likelihood();
  EXPECT_THAT(error_of([&] { state.set_length(7, 1); }), says("no branch 7"));
  EXPECT_THAT(error_of([&] { state.set_length(0, -1); }), says("not negative"));
  EXPECT_THAT(error_of([&] { state.swap_subtrees(0, 2); }), says("one holds the other"));
  EXPECT_THAT(error_of([&] { state.regraft(2, 1); }), says("which it holds"));
  EXPECT_THAT(error_of([&] { state.regraft(3, 0); }), says("3 children"));
  EXPECT_THAT(error_of([&] { state.set_parameter("kappa", std::vector{-1.0}); }), says("kappa"));
  state.accept();
  EXPECT_EQ(state.log_likelihood(), before);
  EXPECT_EQ(to_newick(state.tree()), to_newick(tree));
}

TEST(Incremental, ObjectsOnDifferentThreadsAreIndependent) {
  Random random(4);
  const Tree tree = testing::random_tree(random, 8, 2, 2);
  const std::vector<Partition> shared = {partition("", tree, "HKY+G4", 50)};
  const std::jthread first([&] { expect_fresh_values(shared, tree, 100); });
  const std::jthread second([&] { expect_fresh_values(shared, tree, 101); });
}

}  // namespace
}  // namespace felsen
