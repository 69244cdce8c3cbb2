// A factor on the rate of each branch. Given their spread, the factors are independent and
// log-normal, with mean 1.
#include <cmath>
#include <numbers>

#include "felsen/ad/ops.h"
#include "src/models/catalog.h"

namespace felsen {
namespace {

using ad::Value;

Value log_density(const ad::Values& x) {
  const Value& factors = x[1];
  const Value& sigma = x[2];
  const Value z = log(factors) / sigma + 0.5 * sigma;
  return -sum(0.5 * z * z + log(factors * sigma) + std::log(2 * std::numbers::pi) / 2);
}

StandardScores::Image factors_of(const Value& scores, const Value& sigma) {
  const Value logs = sigma * (scores - 0.5 * sigma);
  return {exp(logs), sum(logs + log(sigma))};
}

std::vector<double> scores_of(std::span<const double> factors, double sigma) {
  std::vector<double> scores;
  for (const double factor : factors) scores.push_back(std::log(factor) / sigma + sigma / 2);
  return scores;
}

ClockRates relaxed(const TimeContext& context) {
  Declaration factors{.name = "branch_rates",
                      .meaning = "a factor on the clock rate for each branch",
                      .role = Role::kBranchRates,
                      .domain = Domain::kPositive,
                      .defaults = std::vector<double>(context.branches, 1),
                      .is_list = true};
  const Declaration sigma{.name = "rate_sigma",
                          .meaning = "if it is mentioned, the deviation of their logarithms",
                          .role = Role::kSpread,
                          .domain = Domain::kPositive,
                          .defaults = {0.5},
                          .prior = Distribution{Distribution::kExponential, {3}},
                          .partner = factors.name,
                          .standard_scores = StandardScores{factors_of, scores_of}};
  const auto rates = [](const ad::Values& x) { return x[0] * x[1]; };
  if (context.is_mentioned(sigma.name)) {
    return {{declare_clock_rate(), factors, sigma}, rates, log_density};
  }
  factors.prior = {Distribution::kGamma, {4, 4}};
  return {{declare_clock_rate(), factors}, rates};
}

}  // namespace

void add_relaxed_clock(Catalog& catalog) {
  catalog.clocks.push_back({"relaxed", "independent rates on the branches", relaxed});
}

}  // namespace felsen
