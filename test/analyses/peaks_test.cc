// Fits on likelihoods with several peaks, and fits that must not lose their work.

#include <atomic>

#include "test/support/problems.h"

namespace felsen {
namespace {

using testing::error_of;
using testing::says;

double peak(const Likelihood& likelihood, const Tree& tree, const PosteriorOptions& model = {}) {
  const Fit fitted = fit(likelihood, tree, model, {.standard_errors = false});
  EXPECT_TRUE(fitted.converged);
  return fitted.log_likelihood + fitted.log_prior.value_or(0);
}

// The data pair a with c and b with d, so the tree's inner nodes must side with one pair.
TEST(Peaks, LengthsEndOnTheSameFromEitherSide) {
  const Alignment alignment =
      simulate(parse_tree("((a:0.002,c:0.002):0.02,(b:0.003,d:0.003):0.02,e:0.002);"),
               Model::parse("JC"), {}, 4000, 1);
  const Tree one = parse_tree("((a:0,b:0.04):0,(c:0,d:0.04):0,e:0.02);");
  const Tree other = parse_tree("((a:0.04,b:0):0.02,(c:0.04,d:0):0.02,e:0);");
  const Likelihood likelihood(alignment, one, Model::parse("JC"));
  EXPECT_NEAR(peak(likelihood, one), peak(likelihood, other), 1e-3);
}

TEST(Peaks, FreeRatesLeaveAClassOfRateZero) {
  const Tree tree = read_tree("data/tree.nwk");
  const Alignment alignment =
      simulate(tree, Model::parse("JC+R3{0.2/2/12}{.5/.45/.05}"), {}, 3000, 2);
  const Likelihood likelihood(alignment, tree, Model::parse("JC+R3"));
  const PosteriorOptions stuck{
      .values = {{"category_rates", {0, 1, 3}}, {"category_weights", {0, 0.5, 0.5}}}};
  const PosteriorOptions truth{
      .values = {{"category_rates", {0.2, 2, 12}}, {"category_weights", {0.5, 0.45, 0.05}}}};
  EXPECT_NEAR(peak(likelihood, tree, stuck), peak(likelihood, tree, truth), 1e-2);
}

// Limits that the maximum does not touch change nothing but the constant in the prior.
TEST(Peaks, KinksOfCalibrationsDoNotStopTheFit) {
  const Tree tree = parse_tree("((((a:1,b:1):1,c:2):1,d:3):1,e:4);");
  const Alignment alignment =
      simulate(tree.with_lengths((ad::tensor(tree.lengths()) * 0.03).to_vector()),
               Model::parse("JC"), {}, 2000, 3);
  const Likelihood likelihood(alignment, tree, Model::parse("JC"));
  PosteriorOptions model{
      .clock = Clock{}, .values = {{"clock_rate", {0.03}}}, .fixed = {"clock_rate"}};
  const Fit unlimited = fit(likelihood, tree, model);
  const double parent = unlimited.parameters["heights"][1];
  for (const double high : {0.9 * parent, parent, 1.001 * parent, 1.5 * parent}) {
    model.calibrations = {{{"a", "b"}, {Distribution::kUniform, {0, high}}}};
    EXPECT_NEAR(peak(likelihood, tree, model) + std::log(high), unlimited.log_likelihood, 1e-6);
  }
}

TEST(LostWork, LimitsAreCheckedBeforeTheFirstIteration) {
  const Tree tree = testing::ladder(5100, 0.1);
  testing::Random random(1);
  const Likelihood likelihood(testing::random_alignment(random, tree, 2), tree, Model::parse("JC"));
  const Monitor monitor{.progress = [](const std::string& stage, double) { FAIL() << stage; }};
  for (const FitOptions& options :
       {FitOptions{.standard_errors = true}, {.request = {.hessian = true}}}) {
    EXPECT_THAT(error_of([&] { fit(likelihood, tree, {}, options, monitor); }), says("10000 rows"));
  }
}

TEST(LostWork, AnInterruptionDuringTheStandardErrorsKeepsTheEstimates) {
  const Tree tree = read_tree("data/tree.nwk");
  const Likelihood likelihood(read_alignment("data/dna.fasta"), tree, Model::parse("HKY"));
  std::atomic<int> questions = -1;
  const Monitor monitor{.progress =
                            [&](const std::string& stage, double) {
                              if (stage == "standard errors") questions = 0;
                            },
                        .is_cancelled = [&] { return questions >= 0 && ++questions > 10; }};
  const Fit fitted = fit(likelihood, tree, {}, {}, monitor);
  EXPECT_EQ(questions, 11);
  EXPECT_TRUE(fitted.converged);
  EXPECT_FALSE(fitted.standard_errors);
  EXPECT_THAT(fitted.notes.back(), says("interrupted"));
}

}  // namespace
}  // namespace felsen
