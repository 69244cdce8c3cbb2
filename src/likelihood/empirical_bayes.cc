#include "src/likelihood/empirical_bayes.h"

#include <algorithm>
#include <cmath>

namespace felsen {
namespace {

/// `[class][pattern]`, with each pattern's largest scaled to 1.
std::vector<double> scaled_by_class(std::span<const double> logs, std::size_t patterns) {
  const std::size_t classes = logs.size() / patterns;
  std::vector<double> table(logs.size());
  for (std::size_t i = 0; i < patterns; ++i) {
    const std::span own = logs.subspan(i * classes, classes);
    const double top = std::ranges::max(own);
    for (std::size_t k = 0; k < classes; ++k) table[k * patterns + i] = std::exp(own[k] - top);
  }
  return table;
}

}  // namespace

std::vector<double> positive_posteriors(const MixtureGrid& grid,
                                        std::span<const double> log_likelihoods,
                                        std::span<const double> weights) {
  const std::size_t patterns = weights.size();
  const std::vector<double> table = scaled_by_class(log_likelihoods, patterns);
  std::vector<double> sums(patterns);
  // The sums are on the scale of the best point so far.
  double best = -kInfinity;
  double total = 0;
  std::vector<double> positive(patterns);
  std::vector<double> others(patterns);
  for (const std::vector<MixtureGrid::Term>& point : grid.points) {
    std::ranges::fill(positive, 0);
    std::ranges::fill(others, 0);
    for (const auto [number, weight] : point) {
      double* terms = (number < grid.first_positive ? others : positive).data();
      const double* own = &table[number * patterns];
      for (std::size_t i = 0; i < patterns; ++i) terms[i] += weight * own[i];
    }
    double value = 0;
    for (std::size_t i = 0; i < patterns; ++i)
      value += weights[i] * std::log(positive[i] + others[i]);
    if (!(value > best - 40)) continue;

    const double kept = std::exp(std::min(best - value, 0.0));
    best = std::max(best, value);
    const double share = std::exp(value - best);
    total = total * kept + share;
    for (std::size_t i = 0; i < patterns; ++i) {
      sums[i] = sums[i] * kept + share * positive[i] / (positive[i] + others[i]);
    }
  }
  for (double& sum : sums) sum /= total;
  return sums;
}

}  // namespace felsen
