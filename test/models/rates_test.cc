#include <cmath>
#include <numbers>

#include "src/kernels/targets.h"
#include "test/support/problems.h"

namespace felsen {
namespace {

using ad::Value;
using ad::Values;
using testing::all_near;
using testing::near;
using testing::random_tensor;

Value jukes_cantor() { return reversible_rate_matrix(ad::ones({6}), ad::full({4}, 0.25)); }

TEST(TransitionMatrices, HaveFullRelativeAccuracyAtAnyLength) {
  for (const double t : {1e-300, 1e-12, 1e-4, 0.3, 3.9, 4.1, 50.0, 1e9, 1e308}) {
    const Value p = transition_matrices(jukes_cantor(), t);
    const double change = -0.25 * std::expm1(-4.0 / 3 * t);
    EXPECT_NEAR(p.doubles()[1] / change, 1, 1e-14) << t;
    EXPECT_NEAR(p.doubles()[0], 1 - 3 * change, 1e-15) << t;
  }
  EXPECT_TRUE(near(transition_matrices(jukes_cantor(), 0.0),
                   {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1}, 0));
}

// A chain of states has a matrix that cannot be diagonalised, and Poisson probabilities.
TEST(TransitionMatrices, OfAChainAreRightInEntriesOfHighOrder) {
  constexpr std::int64_t kStates = 7;
  const Value chain =
      cast(equal(expand_dims(ad::arange(kStates), 1) + 1, ad::arange(kStates)), ad::DType::kF64);
  for (const double t : {1e-9, 0.5, 20.0}) {
    const Value p = transition_matrices(chain, t);
    for (int k = 0; k + 1 < kStates; ++k) {
      EXPECT_NEAR(p.doubles()[k] / (std::exp(-t) * std::pow(t, k) / std::tgamma(k + 1)), 1, 1e-13)
          << t << ", " << k;
    }
  }
}

TEST(TransitionMatrices, OfACycleOscillate) {
  const Value cycle = ad::tensor({0, 1, 0, 0, 0, 1, 1, 0, 0}, {3, 3});
  for (const double t : {0.7, 6.0}) {
    EXPECT_NEAR(transition_matrices(cycle, t).doubles()[0],
                (1 + 2 * std::exp(-1.5 * t) * std::cos(std::numbers::sqrt3 / 2 * t)) / 3, 1e-15);
  }
}

TEST(TransitionMatrices, HaveExactDerivativesForEverySizeOnEveryTarget) {
  const std::string chosen = kernels::simd_target().substr();  // A copy: the original changes.
  for (const std::string& target : kernels::simd_targets()) {
    kernels::use_simd_target(target);
    for (const std::int64_t states : {2, 3, 4, 7, 20}) {
      const auto f = [](const Values& x) { return Values{transition_matrices(x[0], x[1])}; };
      const Values at = {random_tensor(states, {states, states}) / states,
                         ad::tensor({0, 1e-3, 9, 0.4, 60})};
      EXPECT_EQ(ad::check_gradients(f, at), "") << states << " states on " << target;
    }
  }
  kernels::use_simd_target(chosen);
}

TEST(TransitionMatrices, ForgetTheirRatesOnAnEndlessBranch) {
  const Value weights = random_tensor(1, {4, 4});
  const Values at = {random_tensor(2, {4, 4})};
  const auto endless = [&](const Values& x) {
    return sum(weights * transition_matrices(x[0], 1e13));
  };
  const auto stationary = [&](const Values& x) {
    return sum(weights * stationary_distribution(x[0]));
  };
  EXPECT_TRUE(all_near(ad::value_and_grad(endless)(at), ad::value_and_grad(stationary)(at), 1e-11));
}

TEST(RateMatrices, AreReversibleAndHaveOneSubstitutionPerUnit) {
  const Value frequencies = ad::tensor({0.1, 0.2, 0.3, 0.4});
  const Value q = reversible_rate_matrix(ad::tensor({1, 2, 3, 4, 5, 6}), frequencies);
  const Value flux = expand_dims(frequencies, 1) * q;
  EXPECT_TRUE(all_near({flux, stationary_distribution(q), sum(q, 1)},
                       {transpose(flux), frequencies, ad::zeros({4})}));
  EXPECT_NEAR(sum(maximum(flux, 0.0)).item(), 1, 1e-15);
  EXPECT_NEAR(q.doubles()[1 * 4 + 3] / q.doubles()[0 * 4 + 3], 5.0 / 3, 1e-15);
}

// With shape 1 the gamma and Weibull distributions are both the exponential.
TEST(RateVariation, MatchesClosedForms) {
  constexpr double kLn2 = std::numbers::ln2;
  EXPECT_TRUE(near(gamma_rates(1.0, 2), {1 - kLn2, 1 + kLn2}, 1e-14));
  const double low = std::log(4.0 / 3);
  const double high = std::log(4.0);
  EXPECT_TRUE(
      near(gamma_median_rates(1.0, 2), {2 * low / (low + high), 2 * high / (low + high)}, 1e-14));
  EXPECT_TRUE(near(weibull_rates(1.0, 5), gamma_median_rates(1.0, 5).to_vector()));
  // Yang (1994) gives these for shape 0.5.
  EXPECT_TRUE(near(gamma_rates(0.5, 4), {0.0334, 0.2519, 0.8203, 2.8944}, 5e-5));
}

TEST(RateVariation, StaysOrderedWithMeanOneAndExactDerivativesAtExtremeShapes) {
  for (const double shape : {2e-4, 0.02, 0.5, 30.0, 5e5}) {
    for (const int count : {1, 4, 17}) {
      const auto f = [&](const Values& x) {
        return Values{gamma_rates(shape * x[0], count), gamma_median_rates(shape * x[0], count),
                      weibull_rates(shape * x[0], count)};
      };
      for (const Value& rates : f({1.0})) {
        EXPECT_NEAR(sum(rates).item(), count, 1e-11);
        EXPECT_TRUE(std::ranges::is_sorted(rates.doubles()) && rates.doubles()[0] >= 0);
      }
      if (shape < 1e3) {
        EXPECT_EQ(ad::check_gradients(f, {1.0}, {.order = 3}), "") << shape << ", " << count;
      }
    }
  }
}

TEST(BetaMedians, HaveTheirClosedFormsAndExactDerivatives) {
  const Value shares = (cast(ad::arange(10), ad::DType::kF64) + 0.5) / 10;
  std::vector<double> arcsine = shares.to_vector();
  for (double& x : arcsine) x = std::pow(std::sin(std::numbers::pi / 2 * x), 2);
  EXPECT_TRUE(near(beta_medians(ad::tensor({0.5, 0.5}), 10), arcsine));
  for (const double p : {0.005, 0.3, 90.0}) {
    EXPECT_TRUE(all_near({log(beta_medians(ad::tensor({p, 1}), 10))}, {log(shares) / p}));
  }
  // In the logarithms of the shapes. The first three are U-shaped.
  const auto medians = [](const Values& x) { return Values{beta_medians(exp(x[0]), 10)}; };
  for (const auto& [p, q] :
       {std::pair{0.005, 0.008}, {0.02, 0.6}, {0.5, 0.5}, {3.0, 0.1}, {99.0, 40.0}}) {
    EXPECT_EQ(ad::check_gradients(medians, {log(ad::tensor({p, q}))}), "") << p << ", " << q;
  }
}

TEST(Quantiles, LeaveAloneTheGlobalSignThatThreadsShare) {
  signgam = 0;
  ad::grad([](const Values& x) { return sum(log(gamma_rates(x[0], 4))); })({Value(0.5)});
  ad::grad([](const Values& x) { return sum(beta_medians(x[0], 4)); })({ad::tensor({0.5, 2})});
  EXPECT_EQ(signgam, 0);
}

}  // namespace
}  // namespace felsen
