// A population whose size takes a random walk on a grid, and grows exponentially between its
// points.
#include <cmath>

#include "felsen/ad/ops.h"
#include "src/models/catalog.h"
#include "src/models/priors/grid.h"

namespace felsen {
namespace {

using ad::Value;

PopulationHistory gliding(const Value& log_sizes, double width) {
  const std::int64_t count = log_sizes.shape()[0];
  const Value slopes =
      ad::concat({slice(log_sizes, 1, count) - slice(log_sizes, 0, -1), ad::zeros({1})}) / width;
  const Value rates = exp(-log_sizes);
  const Value at_starts =
      cumsum(ad::concat({ad::zeros({1}), rates * width * relative_expm1(-slopes * width)}));
  return {[=](const Value& t) {
            const Value i = interval_of(t, width, count);
            return gather(log_sizes, i) + gather(slopes, i) * (t - i * width);
          },
          [=](const Value& t) {
            const Value i = interval_of(t, width, count);
            const Value within = t - i * width;
            return gather(at_starts, i) +
                   gather(rates, i) * within * relative_expm1(-gather(slopes, i) * within);
          }};
}

// The first size stands for itself, and each other for the standard score of the step to it.
StandardScores::Image sizes_of(const Value& scores, const Value& precision) {
  const std::int64_t count = scores.shape()[0];
  return {cumsum(ad::concat({slice(scores, 0, 1), slice(scores, 1, count) / sqrt(precision)})),
          sum(-0.5 * (count - 1) * log(precision))};
}

std::vector<double> scores_of(std::span<const double> sizes, double precision) {
  std::vector<double> scores = {sizes[0]};
  for (std::size_t i = 1; i < sizes.size(); ++i) {
    scores.push_back((sizes[i] - sizes[i - 1]) * std::sqrt(precision));
  }
  return scores;
}

TreeDensity make(const TimeContext& context, const std::vector<double>& cutoff) {
  TreeDensity density =
      walk_on_grid(context, cutoff[0], "one for each point, from the present back", gliding);
  density.parameters[1].standard_scores = {sizes_of, scores_of};
  return density;
}

}  // namespace

void add_skyglide(Catalog& catalog) {
  const Declaration cutoff{.name = "cutoff",
                           .meaning = "the last point, beyond which the size is constant",
                           .domain = Domain::kPositive,
                           .defaults = {1.5},
                           .time_power = 1};
  catalog.tree_priors.push_back(
      {.name = "skyglide",
       .summary = "a size for each point of a grid, and smooth between them",
       .constants = {cutoff},
       .make = make});
}

}  // namespace felsen
