// Searches, against simulated truth and against all topologies.
#include <atomic>

#include "src/analyses/search/parsimony.h"
#include "src/phylo/unrooted_tree.h"
#include "test/support/problems.h"

namespace felsen {
namespace {

using testing::error_of;
using testing::says;
using testing::simulated;

const SearchOptions kQuick{.fit = {.standard_errors = false}};

Tree binary_tree(std::uint64_t seed, int tips, double shortest, double longest) {
  testing::Random random(seed);
  const Tree tree = testing::random_tree(random, tips, 2, 2);
  std::vector<double> lengths(tree.branch_count());
  for (double& length : lengths) length = testing::uniform(random, shortest, longest);
  return tree.with_lengths(lengths);
}

/// Whether `tree` has all the clades of `part`, which has the same tips.
bool has_clades(const Tree& tree, const Tree& part) {
  return std::ranges::none_of(count_branches(part, std::array{tree}).bootstrap,
                              [](double share) { return share == 0; });
}

/// Noisy enough for moves to be made, and for the seed to matter.
Alignment noisy(int tips) {
  return simulate(binary_tree(3, tips, 0.002, 0.3), Model::parse("K80{4}+G4{0.5}"), {}, 120, 3);
}

void for_each_topology(UnrootedTree tree, Port tip,
                       const std::function<void(const UnrootedTree&)>& visit) {
  if (tip == tree.taxon_count()) return visit(tree);
  const Port joint = tree.taxon_count() + 3 * (tip - 2);
  for (const Port port : tree.preorder(tree.across(0))) {
    UnrootedTree more = tree;
    for (const Link& link : {Link{joint, tip, 0.1}, Link{joint + 1, port, 0.1},
                             Link{joint + 2, tree.across(port), 0.1}}) {
      more.link(link);
    }
    for_each_topology(more, tip + 1, visit);
  }
}

void for_each_topology(int taxa, const std::function<void(const UnrootedTree&)>& visit) {
  UnrootedTree pair(taxa);
  pair.link({0, 1, 0.1});
  for_each_topology(pair, 2, visit);
}

TEST(Search, RecoversASimulatedTreeOfEachKindOfData) {
  for (const auto& [model, tips, sites] :
       {std::tuple("HKY{4}+FU{.3/.2/.2/.3}+G4{0.7}", 30, 1500), std::tuple("WAG", 10, 300),
        std::tuple("GY94{0.5,2}+FQ", 6, 200), std::tuple("JC2", 8, 1500)}) {
    const Tree truth = binary_tree(1, tips, 0.04, 0.15);
    const Alignment alignment = simulated(truth, model, sites, 1);
    const Search found = search(alignment, Model::parse(model), kQuick);
    EXPECT_TRUE(has_clades(found.fit.tree, truth)) << model;
    EXPECT_EQ(found.fit.tree.branch_count(), 2 * tips - 3);
  }
}

TEST(Search, FindsTheBestOfAllTopologiesOfSevenTaxa) {
  // Long tips on short inner branches mislead parsimony.
  const Tree truth = parse_tree("((a:.7,b:.03):.02,(c:.6,d:.05):.02,((e:.8,f:.04):.02,g:.3):.03);");
  const Model model = Model::parse("JC");
  const Alignment alignment = simulate(truth, model, {}, 200, 2);
  const Likelihood likelihood(alignment, truth, model);
  double best = -1e300;
  int count = 0;
  for_each_topology(7, [&](const UnrootedTree& tree) {
    const Tree rooted = tree.rooted_beside(0, alignment.names());
    best = std::max(best, fit(likelihood, rooted, {}, kQuick.fit).log_likelihood);
    ++count;
  });
  EXPECT_EQ(count, 945);
  EXPECT_NEAR(search(alignment, model, kQuick).fit.log_likelihood, best, 0.02);
}

TEST(Parsimony, CostsAreThoseOfTheTreesThatTheMovesGive) {
  const Alignment alignment = noisy(12);
  const Characters characters(make_partitions(alignment, alignment.names(), {{}}), {});
  Random random{1};
  const UnrootedTree tree = parsimony_tree(characters, random);
  Parsimony parsimony(characters, tree);
  const double score = parsimony.score();
  for (Port joint = 12; joint < tree.port_count(); ++joint) {
    for (const Place& place : parsimony.all_places(tree.across(joint), tree.children(joint))) {
      UnrootedTree moved = tree;
      for (const Link& link : tree.regraft(tree.across(joint), place.near)) moved.link(link);
      EXPECT_NEAR(Parsimony(characters, moved).score() - score, place.cost, 1e-9);
    }
  }
}

TEST(Search, ChoosesTheModelThatTheDataHave) {
  for (const auto& [model, name] : {std::pair("HKY{6}+FU{.4/.1/.2/.3}+G4{0.4}", "HKY+FO+G4"),
                                    std::pair("JC", "JC"), std::pair("mtMAM", "mtMAM")}) {
    const Alignment alignment =
        simulated(binary_tree(2, 8, 0.05, 0.3), model, name[0] == 'm' ? 150 : 2000, 2);
    const Search found = search(Alignment{alignment.sequences}, Model::parse("auto"), kQuick);
    EXPECT_EQ(found.fit.posterior.likelihood().partitions()[0].model.name(), name);
    EXPECT_NEAR(found.trials.at(0).criteria.bic, found.fit.criteria.bic, 0.1);
  }
}

TEST(Search, NeitherThreadsNorResumingChangeTheResult) {
  const Alignment alignment = noisy(16);
  const Model model = Model::parse("K80+G4");
  SearchOptions options = kQuick;
  options.starts = 2;
  options.bootstrap = 5;
  options.seed = 5;
  std::vector<std::string> states;
  options.save = [&](const std::string& state) { states.push_back(state); };
  const std::string tree = to_newick(search(alignment, model, options).fit.tree);
  ASSERT_GT(states.size(), 5);

  options.save = {};
  options.engine.threads = 2;
  EXPECT_EQ(to_newick(search(alignment, model, options).fit.tree), tree);
  options.seed.reset();
  for (const std::size_t round : {std::size_t{0}, std::size_t{2}, states.size() - 2}) {
    options.resume_from = states[round];
    EXPECT_EQ(to_newick(search(alignment, model, options).fit.tree), tree) << round;
  }
  EXPECT_THAT(error_of([&] { search(alignment, Model::parse("JC"), options); }),
              says("other sequences, models"));
  options.resume_from.replace(options.resume_from.find("\"rounds\":") + 9, 0, "1");
  EXPECT_THAT(error_of([&] { search(alignment, model, options); }), says("damaged"));
}

TEST(Search, ACancelledOneGivesATreeWithItsOwnScore) {
  const Alignment alignment = noisy(16);
  for (const int patience : {0, 30, 300}) {
    std::atomic<int> questions = 0;
    const Search found = search(alignment, Model::parse("auto"), kQuick,
                                {.is_cancelled = [&] { return ++questions > patience; }});
    EXPECT_FALSE(found.fit.converged);
    const Likelihood& likelihood = found.fit.posterior.likelihood();
    EXPECT_EQ(likelihood.evaluate(likelihood.topology(found.fit.tree), found.fit.parameters)
                  .log_likelihood,
              found.fit.log_likelihood);
  }
}

TEST(Search, KeepsAConstraintThatTheDataGoAgainstButLeavesSuchAStart) {
  const Tree truth = parse_tree("((a:.1,b:.1):.1,(c:.1,d:.1):.1,((e:.1,f:.1):.1,g:.1):.1);");
  const Model model = Model::parse("JC");
  const Alignment alignment = simulate(truth, model, {}, 500, 1);
  const Tree wrong = parse_tree("((a,c),(b,e),((d,f),g));");
  SearchOptions options = kQuick;
  options.start = wrong;
  EXPECT_TRUE(has_clades(search(alignment, model, options).fit.tree, truth));

  options.constraint = parse_tree("((a,c),b,d,e,f,g);");
  options.bootstrap = 3;
  const Search found = search(alignment, model, options);
  EXPECT_TRUE(has_clades(found.fit.tree, parse_tree("((a,c),b,d,((e,f),g));")));
  for (const Tree& tree : found.replicates) EXPECT_TRUE(has_clades(tree, *options.constraint));

  options.constraint = parse_tree("((A,B),(C,G));");
  EXPECT_THAT(error_of([&] { search(alignment, model, options); }), says("against the constraint"));
  options.constraint = parse_tree("((a,b),(c,z));");
  EXPECT_THAT(error_of([&] { search(alignment, model, options); }), says("z"));
}

TEST(Search, PutsCopiesBackAndWritesTheOutgroupFirst) {
  const Tree truth = parse_tree("((a:.1,b:.1):.1,(c:.1,d:.1):.1,e:.1);");
  const Model model = Model::parse("JC");
  Alignment alignment = simulate(truth, model, {}, 300, 1);
  const double value = search(alignment, model, kQuick).fit.log_likelihood;
  for (const char* name : {"a2", "a3"})
    alignment.sequences.push_back({name, alignment.sequences[0].characters});
  alignment.sequences.push_back({"blank", std::string(300, '-')});

  SearchOptions options = kQuick;
  options.outgroup = {"d", "c"};
  options.bootstrap = 4;
  std::string warnings;
  const Fit fitted =
      search(alignment, model, options, {[&](const std::string& text) { warnings += text; }}).fit;
  EXPECT_THAT(warnings, says("blank"));
  EXPECT_NEAR(fitted.log_likelihood, value, 1e-4);
  EXPECT_TRUE(has_clades(fitted.tree, parse_tree("(((a,a2,a3),b),(c,d),e);")));
  EXPECT_THAT(fitted.tree.branch_names()[2], ::testing::AnyOf("c+d", "d+c"));
  // The copies are a clade, but their order has no support.
  EXPECT_EQ(std::ranges::count(fitted.support.bootstrap, 1.0), 3);
  EXPECT_EQ(std::ranges::count(fitted.support.bootstrap, 0.0), 1);
}

TEST(Search, AReplicateThatShowsOneStateIsDrawnAgain) {
  const Alignment rare{{{"a", "AAAAAC"}, {"b", "AAAAAG"}, {"c", "AAAAAA"}, {"d", "AAAAAT"}}};
  EXPECT_EQ(search(rare, Model::parse("F81"), {.bootstrap = 10}).replicates.size(), 10);
}

TEST(Search, AChosenModelKeepsLewissCorrectionAndRefusesOtherParts) {
  const Alignment variable{{{"a", "ACGTAC"}, {"b", "ACGAGG"}, {"c", "CTAAGA"}}};
  const Fit fitted = search(variable, Model::parse("auto+ASC"), kQuick).fit;
  EXPECT_TRUE(fitted.posterior.likelihood().partitions()[0].model.has_lewis_correction);
  EXPECT_THAT(error_of([&] { search(variable, {.substitution = "auto", .has_invariant = true}); }),
              says("nothing but"));
}

TEST(Search, TinyAndEmptyDataHaveTheirClosedFormsOrAMessage) {
  const Model model = Model::parse("JC");
  const Fit pair = search({{{"a", "AAAAAAAACC"}, {"b", "AAAAAAAAGT"}}}, model).fit;
  EXPECT_NEAR(pair.tree.lengths()[0] + pair.tree.lengths()[1], -0.75 * std::log(1 - 0.2 / 0.75),
              1e-4);
  EXPECT_EQ(pair.criteria.free_parameters, 1);
  const Alignment constant{{{"a", "AAAA"}, {"b", "AAAA"}, {"c", "AAAA"}, {"d", "AAAA"}}};
  EXPECT_NEAR(search(constant, model).fit.log_likelihood, 4 * std::log(0.25), 1e-6);
  EXPECT_GE(search(constant).fit.log_likelihood, 4 * std::log(0.25) - 1e-6);
  EXPECT_THAT(error_of([&] { search({{{"a", "AC"}, {"b", "--"}}}); }), says("two sequences"));
  EXPECT_THAT(error_of([&] { search({{{"a", "ACG"}, {"b", "ACC"}}}, Model::parse("GY94+A")); }),
              says("marked"));
}

}  // namespace
}  // namespace felsen
