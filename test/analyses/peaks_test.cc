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

// The data pair b with e, against the tree. From the first start, a plain climb ends 4 units low.
TEST(Peaks, LengthsEndOnTheSameFromAnyStart) {
  const auto sequence = [](char twenty, char one) {
    return std::string(20, twenty) + one + std::string(1000, 'A');
  };
  const Alignment alignment{{{"a", sequence('A', 'G')},
                             {"b", sequence('C', 'A')},
                             {"c", sequence('A', 'G')},
                             {"d", sequence('A', 'A')},
                             {"e", sequence('C', 'A')}}};
  const Tree tree = parse_tree("((d:0.001,b:0.02):0.001,e:0.02,(c:0.02,a:0.02):0.02);");
  const Likelihood likelihood(alignment, tree, Model::parse("JC"));
  const double first = peak(likelihood, tree);
  for (int seed = 0; seed < 10; ++seed) {
    const ad::Value lengths = exp(testing::random_tensor(seed, {7}, -9, -3));
    EXPECT_NEAR(peak(likelihood, tree.with_lengths(lengths.to_vector())), first, 1e-3) << seed;
  }
}

// From the default start, a plain climb ends 1.5 units low.
TEST(Peaks, NoOtherStartOfFreeRatesEndsHigher) {
  const Tree tree = read_tree("data/tree.nwk");
  const Likelihood likelihood(simulate(tree, Model::parse("JC+G4{2}"), {}, 200, 20), tree,
                              Model::parse("JC+R3"));
  const double first = peak(likelihood, tree);
  for (int seed = 0; seed < 10; ++seed) {
    const PosteriorOptions start{
        .values = {{"category_rates", exp(testing::random_tensor(seed, {3}, -3, 3)).to_vector()},
                   {"category_weights",
                    softmax(testing::random_tensor(seed + 10, {3}, 0, 4)).to_vector()}}};
    EXPECT_LT(peak(likelihood, tree, start), first + 1e-3) << seed;
  }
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
  std::atomic<bool> is_counting = false;
  std::atomic<int> questions = 0;
  const Monitor monitor{.progress =
                            [&](const std::string& stage, double) {
                              if (stage == "standard errors") is_counting = true;
                            },
                        .is_cancelled = [&] { return is_counting && ++questions > 10; }};
  const Fit fitted = fit(likelihood, tree, {}, {}, monitor);
  EXPECT_EQ(questions, 11);
  EXPECT_TRUE(fitted.converged);
  EXPECT_FALSE(fitted.standard_errors);
  EXPECT_THAT(fitted.notes.back(), says("interrupted"));
}

}  // namespace
}  // namespace felsen
