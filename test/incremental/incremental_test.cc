// The sampler's likelihood against fresh evaluations.
#include <cmath>
#include <thread>

#include "test/support/problems.h"

namespace felsen {
namespace {

using testing::error_of;
using testing::Random;
using testing::says;

/// Returns false if the move that was drawn is not allowed.
bool propose(IncrementalLikelihood& state, Random& random) {
  const auto branch = [&] { return static_cast<int>(random() % state.root()); };
  const int node = branch();
  try {
    switch (random() % 8) {
      case 0:
      case 1:
        state.set_length(node, random() % 10 == 0 ? 0 : testing::uniform(random, 0, 0.3));
        break;
      case 2:
      case 3:
        for (const int uncle : state.children(state.parent(state.parent(node)))) {
          if (uncle == state.parent(node)) continue;
          state.swap_subtrees(node, uncle);
          break;
        }
        break;
      case 4:
        state.swap_subtrees(node, branch());
        break;
      case 5:
      case 6:
        state.regraft(node, branch(), testing::uniform(random, 0, 1));
        break;
      default: {
        const auto& list = state.parameters().list();
        Parameter changed = list.at(random() % list.size());
        if (changed.domain == Domain::kSimplex) {
          std::ranges::reverse(changed.values);
        } else
          changed.values[0] = testing::uniform(random, 0.1, 0.9);
        state.set_parameter(changed.name, changed.values);
      }
    }
    return true;
  } catch (const InputError&) {
    return false;
  }
}

void expect_fresh_values(const std::vector<Partition>& partitions, const Tree& start, int moves) {
  Random random(moves);
  const Likelihood fresh(partitions);
  IncrementalLikelihood state(partitions, start);
  for (int done = 0; done < moves;) {
    const double before = state.log_likelihood();
    const std::string tree_before = to_newick(state.tree());
    for (int count = 1 + static_cast<int>(random() % 3); count > 0; --count) {
      if (propose(state, random)) ++done;
      if (random() % 4 == 0) state.log_likelihood();
    }
    const Tree tree = state.tree();
    Parameters parameters = fresh.parameters(tree);
    for (const Parameter& own : state.parameters().list()) parameters[own.name] = own.values;
    const double want = fresh.evaluate(fresh.topology(tree), parameters).log_likelihood;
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
