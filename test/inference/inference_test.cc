// The optimiser and the samplers, on functions whose answers are known.
#include <cmath>
#include <numbers>

#include "test/support/problems.h"

namespace felsen {
namespace {

using ad::Value;
using testing::error_of;
using testing::near;
using testing::says;

double rosenbrock(std::span<const double> x, std::span<double> gradient) {
  const double valley = x[1] - x[0] * x[0];
  gradient[0] = 400 * x[0] * valley + 2 * (1 - x[0]);
  gradient[1] = -200 * valley;
  return -100 * valley * valley - (1 - x[0]) * (1 - x[0]);
}

TEST(Maximize, FindsTheModeOrStopsExactlyOnABound) {
  const Maximum free = maximize(rosenbrock, {-1.2, 1}, {.tolerance = 1e-7});
  EXPECT_TRUE(free.converged);
  EXPECT_TRUE(near(free.position, {1, 1}, 1e-5));
  const Maximum held = maximize(rosenbrock, {-1.2, 1}, {.upper = {0.3, 9}});
  EXPECT_TRUE(held.converged);
  EXPECT_EQ(held.position[0], 0.3);
  EXPECT_NEAR(held.position[1], 0.09, 1e-5);
}

TEST(Maximize, CurvaturesMakeLightWorkOfScalesFarApart) {
  std::vector<double> counts;
  for (int i = 0; i < 300; ++i) counts.push_back(std::pow(10, i % 9 - 4));
  // Zero is within the bounds, and has the value minus infinity.
  const Objective poisson =
      differentiated([&](const Value& x) { return sum(log(x) - x / ad::tensor(counts)); });
  const auto curvatures = [](std::span<double> x) {
    std::vector<double> all;
    for (const double entry : x) all.push_back(1 / (entry * entry));
    return all;
  };
  const Maximum found = maximize(poisson, std::vector<double>(300, 1),
                                 {.lower = std::vector<double>(300), .curvatures = curvatures});
  EXPECT_TRUE(found.converged);
  EXPECT_LT(found.iterations, 500);
  for (std::size_t i = 0; i < counts.size(); ++i) {
    EXPECT_NEAR(found.position[i] / counts[i], 1, 1e-3);
  }
}

TEST(Maximize, SaysWhenItHasNotConverged) {
  EXPECT_FALSE(maximize(rosenbrock, {-1.2, 1}, {.most_iterations = 3}).converged);
  EXPECT_EQ(
      maximize(rosenbrock, {-1.2, 1}, {.goes_on = [](std::size_t i, double) { return i < 2; }})
          .iterations,
      2);
  const Objective peak = differentiated([](const Value& x) { return -sum(abs(x - 0.123)); });
  EXPECT_FALSE(maximize(peak, {2, -3}).converged);
  EXPECT_TRUE(maximize(peak, {2, -3}, {.has_kinks = true}).converged);
  EXPECT_THAT(
      error_of([] { maximize(differentiated([](const Value& x) { return sum(log(x)); }), {-1}); }),
      says("not finite"));
}

/// A normal with the means 1 and -200, the deviations 0.01 and 30, and the correlation 0.6.
double correlated(std::span<const double> x, std::span<double> gradient) {
  const double a = (x[0] - 1) / 0.01;
  const double b = (x[1] + 200) / 30;
  gradient[0] = -(a - 0.6 * b) / 0.64 / 0.01;
  gradient[1] = -(b - 0.6 * a) / 0.64 / 30;
  return -(a * a - 1.2 * a * b + b * b) / 1.28 - std::log(2 * std::numbers::pi * 0.3 * 0.8);
}

template <class Figure>
Summary summary_of(const std::vector<std::vector<Draw>>& draws, const Figure& figure) {
  std::vector<std::vector<double>> chains;
  for (const std::vector<Draw>& chain : draws) {
    chains.emplace_back();
    for (const Draw& draw : chain) chains.back().push_back(figure(draw));
  }
  return summarize(chains);
}

const std::vector<double> kOrigin = {0, 0};

TEST(Sample, HamiltonianChainsRecoverTheMoments) {
  for (const Method method : {Method::kNuts, Method::kHmc}) {
    for (const std::size_t chains : {1, 4}) {
      const auto draws = sample(correlated, kOrigin, {method, chains, 500, 20'000 / chains, 1});
      const Summary a = summary_of(draws, [](const Draw& draw) { return draw.position[0]; });
      const Summary b = summary_of(draws, [](const Draw& draw) { return draw.position[1]; });
      EXPECT_NEAR(a.mean, 1, 4 * 0.01 / std::sqrt(a.ess));
      EXPECT_NEAR(b.mean, -200, 4 * 30 / std::sqrt(b.ess));
      EXPECT_NEAR(a.sd, 0.01, 3e-4);
      EXPECT_NEAR(b.q975, -200 + 1.96 * 30, 3);
      EXPECT_GT(b.ess, 4000);
      EXPECT_LT(b.r_hat, 1.01);
      EXPECT_EQ(summary_of(draws, [](const Draw& draw) { return draw.is_divergent; }).mean, 0);
    }
  }
}

TEST(Sample, AdviFindsTheBestDiagonalNormal) {
  const auto draws = sample(correlated, kOrigin, {Method::kAdvi, 1, 1000, 20'000, 1});
  const Summary b = summary_of(draws, [](const Draw& draw) { return draw.position[1]; });
  EXPECT_NEAR(b.mean, -200, 2);
  EXPECT_NEAR(b.sd, 30 * 0.8, 1);
  EXPECT_NEAR(summary_of(draws, [](const Draw& draw) { return draw.log_ratio; }).mean,
              std::log(0.8), 0.02);
}

TEST(Sample, AFunnelDiverges) {
  const Objective funnel = differentiated([](const Value& x) {
    const Value scale = gather(x, 0);
    return -scale * scale / 18.0 -
           sum(pow(gather(x, ad::arange(4) + 1), 2.0) * exp(-scale) + scale) / 2.0;
  });
  const auto draws = sample(funnel, std::vector<double>(5),
                            {.chains = 2, .warmup = 100, .draws = 300, .target_acceptance = 0.4});
  EXPECT_GT(summary_of(draws, [](const Draw& draw) { return draw.is_divergent; }).mean, 0);
}

TEST(Sample, DrawsDependOnTheSeedAloneAndSurviveASavedState) {
  for (const Method method : {Method::kNuts, Method::kHmc, Method::kAdvi}) {
    const SamplerOptions options{method, 2, 100, 5, 7};
    const auto draws = sample(correlated, kOrigin, options, 2);
    EXPECT_NE(draws[0][4].position, draws[1][4].position);
    Chain first(correlated, kOrigin, options, 1);
    for (int i = 0; i < 33; ++i) first.warm_up();
    Chain second(correlated, kOrigin, options, 1);
    second.restore(first.save());
    for (const Draw& draw : draws[1]) EXPECT_EQ(second.draw().position, draw.position);
  }
}

// The density reaches beyond the range in which gamma rates can be computed.
TEST(Sample, AStepThatTheDensityRefusesIsRejected) {
  int refusals = 0;
  const Objective of_shape = differentiated([](const ad::Value& x) {
    return sum(0.0 * gamma_rates(exp(sum(x)), 4)) - sum(x * x) / 200.0;
  });
  const Objective counted = [&](std::span<const double> x, std::span<double> gradient) {
    if (x[0] < std::log(1e-4)) ++refusals;
    return of_shape(x, gradient);
  };
  const auto draws =
      sample(counted, std::vector{0.0}, {.chains = 1, .warmup = 50, .draws = 50, .max_depth = 3});
  EXPECT_GT(refusals, 0);
  for (const Draw& draw : draws[0]) EXPECT_GE(draw.position[0], std::log(1e-4));
  EXPECT_THAT(testing::error_of([&] { sample(of_shape, std::vector{-20.0}); }),
              testing::says("shape must be"));
}

TEST(Maximize, BacksAwayFromAStepThatIsRefused) {
  const Objective fenced = [](std::span<const double> x, std::span<double> gradient) {
    if (x[0] > 0.6) throw InputError("too far");
    gradient[0] = 100 * (0.5 - x[0]);
    return -50 * (x[0] - 0.5) * (x[0] - 0.5);
  };
  EXPECT_NEAR(maximize(fenced, {0}).position[0], 0.5, 1e-5);
}

TEST(Summarize, AgreesWithTheoryOnAutoregressiveChains) {
  testing::Random random(3);
  std::normal_distribution normal;
  std::vector<std::vector<double>> chains(4, {0});
  for (std::vector<double>& chain : chains) {
    while (chain.size() < 10'000) chain.push_back(0.8 * chain.back() + 0.6 * normal(random));
  }
  const Summary mixed = summarize(chains);
  EXPECT_NEAR(mixed.ess, 40'000.0 * 0.2 / 1.8, 450);
  EXPECT_NEAR(mixed.q025, -1.96, 0.1);
  EXPECT_LT(mixed.r_hat, 1.005);

  // A chain of another spread shows only in the tails, and a trend only in the halves.
  for (double& x : chains[0]) x *= 3;
  EXPECT_GT(summarize(chains).r_hat, 1.1);
  for (std::size_t i = 0; i < 5000; ++i) chains[1][i] += 1;
  EXPECT_GT(summarize({chains[1]}).r_hat, 1.1);
  EXPECT_TRUE(std::isnan(summarize({std::vector<double>(50, 2)}).r_hat));
  EXPECT_EQ(summarize({{1, 3}, {}}).mean, 2);
}

// The value is from an independent implementation of Stan's estimator, in Python.
TEST(Summaries, TheEffectiveSizeIsStans) {
  std::vector<std::vector<double>> chains(2);
  for (int i = 0; i < 200; ++i)
    chains[i / 100].push_back(std::sin(i * i) + 0.7 * std::sin(0.7 * i));
  EXPECT_NEAR(summarize(chains).ess, 134.966130358, 1e-6);
}

}  // namespace
}  // namespace felsen
