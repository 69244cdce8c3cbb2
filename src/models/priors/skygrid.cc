// A population whose size is constant on each interval of a grid, and takes a random walk.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "felsen/ad/ops.h"
#include "src/models/catalog.h"
#include "src/models/priors/coalescent.h"
#include "src/support/fail.h"
#include "src/support/limits.h"

namespace felsen {
namespace {

using ad::Value;

PopulationHistory on_grid(const Value& log_sizes, double width) {
  const std::int64_t count = log_sizes.shape()[0];
  const auto interval_of = [=](const Value& t) {
    const Value place = floor(stop_gradient(t) / width);
    return cast(where(place < count, maximum(place, 0.0), count - 1), ad::DType::kI64);
  };
  const Value rates = exp(-log_sizes);
  const Value at_starts = cumsum(ad::concat({ad::zeros({1}), rates * width}));
  return {[=](const Value& t) { return gather(log_sizes, interval_of(t)); },
          [=](const Value& t) {
            const Value i = interval_of(t);
            return gather(at_starts, i) + (t - i * width) * gather(rates, i);
          }};
}

Value random_walk(const Value& x, const Value& precision) {
  const Value steps = slice(x, 1, x.shape()[0]) - slice(x, 0, -1);
  return 0.5 * sum(log(precision / (2 * std::numbers::pi)) - precision * steps * steps);
}

TreeDensity make(const TimeContext& context, const std::vector<double>& cutoff) {
  Declaration sizes{.name = "log_population_sizes",
                    .meaning = "one for each interval, from the present back",
                    .role = Role::kTimeScale,
                    .domain = Domain::kReal,
                    .is_list = true,
                    .prior = Distribution{Distribution::kNormal, {0, 10}},
                    .needs_one_prior = true};
  const std::size_t count = context.size_of(sizes.name).value_or(10);
  if (count < 2 || count > limits::kGridIntervals) {
    fail("{} must be from 2 to {} numbers", sizes.name, limits::kGridIntervals);
  }
  sizes.defaults.resize(count);
  const Declaration precision{.name = "precision",
                              .meaning = "of the steps between them",
                              .role = Role::kSpread,
                              .domain = Domain::kPositive,
                              .defaults = {1},
                              .prior = Distribution{Distribution::kGamma, {1, 0.2}},
                              .partner = sizes.name};
  const auto last = static_cast<double>(count - 1);
  const double width = cutoff[0] / last;
  return {{sizes, precision},
          [=](const TimeTree& tree, const Value& heights, const ad::Values& x) {
            return coalescent(tree, heights, on_grid(x[0], width)) + random_walk(x[0], x[1]);
          },
          [](const TimeTree& tree, const Value& heights) {
            return std::log(best_population_size(tree, heights));
          },
          [=](double height) {
            const double place = std::min(std::floor(height / width), last);
            return Interval{place > 0 ? place * width : -kInfinity,
                            place < last ? (place + 1) * width : kInfinity};
          }};
}

}  // namespace

void add_skygrid(Catalog& catalog) {
  const Declaration cutoff{
      .name = "cutoff", .meaning = "where the last interval begins", .domain = Domain::kPositive};
  catalog.tree_priors.push_back({.name = "skygrid",
                                 .summary = "a size for each interval of a grid (Gill et al. 2013)",
                                 .constants = {cutoff},
                                 .make = make});
}

}  // namespace felsen
