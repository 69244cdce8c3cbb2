// Criteria, tests between models and between trees, and the support of branches.
#include <cmath>
#include <numbers>

#include "src/analyses/compare/nesting.h"
#include "src/analyses/compare/tree_tests.h"
#include "test/support/problems.h"

namespace felsen {
namespace {

using testing::error_of;
using testing::says;

const FitOptions kQuick{.standard_errors = false};

Tree five_tips() { return parse_tree("(((a:.1,b:.2):.004,c:.1):.05,(d:.15,e:.1):.05);"); }

Likelihood likelihood_of(const std::string& model,
                         const std::string& source = "HKY{3}+FU{.3/.2/.2/.3}") {
  return {testing::simulated(five_tips(), source, 300, 1), five_tips(), Model::parse(model)};
}

TEST(Criteria, CountWhatTheDataCanTellApart) {
  // The unrooted tree has seven branches.
  for (const auto& [model, count] :
       {std::pair("JC", 0), std::pair("HKY+F", 4), std::pair("HKY{2}+FU{.3/.2/.2/.3}+G4{1}", 0),
        std::pair("GTR+FO+I+G4", 10), std::pair("TIM2e+R3", 7), std::pair("UNREST", 12)}) {
    const Fit fitted = fit(likelihood_of(model), five_tips(), {}, {false, 0.1});
    const int k = 7 + count;
    EXPECT_EQ(fitted.criteria.free_parameters, k) << model;
    EXPECT_DOUBLE_EQ(fitted.criteria.bic, k * std::log(300) - 2 * fitted.log_likelihood);
    EXPECT_DOUBLE_EQ(fitted.criteria.aicc, 2.0 * k * 300 / (299 - k) - 2 * fitted.log_likelihood);
  }
}

TEST(Nesting, IsWhatTheBooksSay) {
  const auto expect = [](bool is_so, const char* small, const char* large,
                         const char* source = "JC") {
    EXPECT_EQ(is_nested(likelihood_of(small, source).partitions(),
                        likelihood_of(large, source).partitions()),
              is_so)
        << small << " in " << large;
  };
  expect(true, "JC", "HKY+F");
  expect(true, "F84", "TN93+G4");
  expect(true, "HKY+I", "TVM+I+G4");
  expect(true, "K80{2}+G4", "SYM+R4");
  expect(true, "GTR", "UNREST");
  expect(false, "TN93", "TVM");
  expect(false, "HKY", "F84+G4");
  expect(false, "F81", "SYM");
  expect(false, "F81+FO", "HKY+F");
  expect(false, "K80", "HKY{2}+G4");
  expect(false, "JC+G4", "GTR+I");
  expect(false, "JC+G4", "GTR+G4{1}");
  expect(true, "LG", "LG+F+G4", "LG");
  expect(false, "WAG", "LG+F+G4", "LG");
  expect(true, "GY94+M7", "GY94+M8", "GY94+FQ");
  expect(false, "GY94+M1a", "GY94+M8", "GY94+FQ");
}

TEST(CompareModels, ReachesEachOnesOwnOptimumAndTheChiSquaresClosedForms) {
  const std::vector models = {likelihood_of("TN93+FO"), likelihood_of("F81+FO"),
                              likelihood_of("HKY+FO"), likelihood_of("K80")};
  const std::vector<ComparedModel> compared = compare_models(models, five_tips(), {}, kQuick);
  for (std::size_t i = 0; i < models.size(); ++i) {
    EXPECT_NEAR(compared[i].fit.log_likelihood,
                fit(models[i], five_tips(), {}, kQuick).log_likelihood, 1e-4);
  }
  const auto gain = [&](std::size_t null) {
    return compared[0].fit.log_likelihood - compared[null].fit.log_likelihood;
  };
  const std::vector<NestedTest>& tests = compared[0].tests;
  ASSERT_EQ(tests.size(), 3);
  EXPECT_NEAR(tests[0].p_value / std::exp(-gain(1)), 1, 1e-9);
  EXPECT_NEAR(tests[1].p_value, std::erfc(std::sqrt(gain(2))), 1e-9);
  EXPECT_EQ(tests[2].degrees, 4);
  EXPECT_TRUE(compared[1].tests.empty());
}

TEST(CompareModels, WhatIsFixedUndoesNesting) {
  const std::vector models = {likelihood_of("JC"), likelihood_of("HKY"), likelihood_of("HKY+G4")};
  const std::vector<ComparedModel> compared = compare_models(
      models, five_tips(), {.values = {{"kappa", {20}}}, .fixed = {"kappa"}}, kQuick);
  EXPECT_TRUE(compared[1].tests.empty());
  ASSERT_EQ(compared[2].tests.size(), 1);
  EXPECT_EQ(compared[2].tests[0].null, 1);
  EXPECT_EQ(compared[2].fit.parameters["kappa"][0], 20);
}

// Between two trees the resampled difference is normal, and the boundary flat.
TEST(TreeTests, AreTheNormalTailForTwoTrees) {
  constexpr int kSites = 400;
  const std::vector<double> ones(std::size_t{2} * kSites, 1);
  const Resampler resampler(std::array{
      Partition{"", SitePatterns::from_partials(2, {"a"}, ones, std::vector<double>(kSites, 1))}});
  Random random{1};
  Eigen::MatrixXd values = Eigen::MatrixXd::Zero(kSites, 3);
  for (double& value : values.col(1)) value = random.normal();
  values.col(1).array() -= values.col(1).mean();
  values.col(1) = values.col(1).normalized().array() - 1.0 / kSites;
  values.col(2).setConstant(-1);
  const std::vector<TreeTests> tests = test_trees(resampler, values, 1, Threads(2));
  const double tail = std::erfc(1 / std::numbers::sqrt2) / 2;
  for (const double p : {tests[1].bp, tests[1].sh, tests[1].au, 1 - tests[0].au})
    EXPECT_NEAR(p, tail, 0.015);
  EXPECT_EQ(tests[0].sh, 1);
  EXPECT_EQ(tests[2].bp + tests[2].sh + tests[2].au, 0);
}

TEST(Support, ABayesIsThePosteriorOfThreeFittedQuartets) {
  const std::array trees = {parse_tree("((a:.1,b:.2):.01,c:.1,d:.2);"), parse_tree("((a,c),b,d);"),
                            parse_tree("((a,d),b,c);")};
  const Likelihood likelihood(simulate(trees[0], Model::parse("JC"), {}, 400, 4), trees[0],
                              Model::parse("JC"));
  const std::vector<ComparedTree> compared =
      compare_trees(likelihood, trees, {}, {.support = true});
  const ComparedTree& best = *std::ranges::max_element(
      compared, {}, [](const ComparedTree& one) { return one.fit.log_likelihood; });
  double total = 0;
  for (const ComparedTree& one : compared)
    total += std::exp(one.fit.log_likelihood - compared[0].fit.log_likelihood);
  for (const ComparedTree& one : compared) {
    const double share = std::exp(one.fit.log_likelihood - compared[0].fit.log_likelihood) / total;
    EXPECT_NEAR(one.fit.support.abayes[2], share, 0.005);
    EXPECT_EQ(one.fit.support.sh_alrt[2] > 0, &one == &best);
    EXPECT_TRUE(std::isnan(one.fit.support.abayes[0]));
  }
}

TEST(Support, IsOneForBothBranchesAtARootAndNoneBesideAPolytomy) {
  const Likelihood likelihood = likelihood_of("HKY");
  const Fit rooted = fit(likelihood, five_tips(), {}, {.support = true});
  EXPECT_GT(rooted.support.sh_alrt[4], 0.95);
  EXPECT_EQ(rooted.support.sh_alrt[4], rooted.support.sh_alrt[7]);
  EXPECT_THAT(to_newick(rooted.tree), ::testing::ContainsRegex(R"(\)(100|9[5-9][.0-9]*)/1:)"));
  const Fit bushy = fit(likelihood, parse_tree("((a,b,c),d,e);"), {}, {.support = true});
  EXPECT_TRUE(std::isnan(bushy.support.abayes[3]));
  EXPECT_THAT(error_of([] { fit(likelihood_of("UNREST"), five_tips(), {}, {.support = true}); }),
              says("reversible"));
}

TEST(Support, CountsBranchesAndTheTipsThatMustMove) {
  const Tree tree = parse_tree("((a,b,c,d),(e,f),g,h);");
  const std::array replicates = {parse_tree("(a,(b,c),d,(h,g,(f,e)));"),
                                 parse_tree("((a,b,c),e,(d,f),g,h);")};
  const BranchSupport support = count_branches(tree, replicates);
  EXPECT_EQ(to_newick(support.labelled(tree)), "((a,b,c,d)50,(e,f)50,g,h);");
  // One of four tips moves in one of two trees, where at most three could.
  EXPECT_EQ(to_newick(support.labelled_by_transfer(tree)), "((a,b,c,d)0.833,(e,f)0.5,g,h);");
  EXPECT_THAT(error_of([&] { count_branches(tree, std::array{parse_tree("(a,b,z);")}); }),
              says("z"));
}

}  // namespace
}  // namespace felsen
