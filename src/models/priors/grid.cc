#include "src/models/priors/grid.h"

#include <cmath>
#include <numbers>

#include "felsen/ad/ops.h"
#include "src/support/limits.h"

namespace felsen {

using ad::Value;

namespace {

Value random_walk(const Value& x, const Value& precision) {
  const Value steps = slice(x, 1, x.shape()[0]) - slice(x, 0, -1);
  return 0.5 * sum(log(precision / (2 * std::numbers::pi)) - precision * steps * steps);
}

}  // namespace

Value interval_of(const Value& times, double width, std::int64_t count) {
  const Value place = floor(stop_gradient(times) / width);
  return cast(where(place < count, maximum(place, 0.0), count - 1), ad::DType::kI64);
}

TreeDensity walk_on_grid(const TimeContext& context, double cutoff, std::string meaning_of_sizes,
                         PopulationHistory (*history)(const Value&, double)) {
  Declaration sizes{.name = "log_population_sizes",
                    .meaning = std::move(meaning_of_sizes),
                    .role = Role::kTimeScale,
                    .domain = Domain::kReal,
                    .is_list = true,
                    .prior = Distribution{Distribution::kNormal, {0, 10}},
                    .needs_one_prior = true,
                    .time_power = 1};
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
  const double width = cutoff / static_cast<double>(count - 1);
  TreeDensity density = coalescent_density(
      {sizes, precision}, [=](const ad::Values& x) { return history(x[0], width); },
      [](const ad::Values& x) { return random_walk(x[0], x[1]); });
  density.suited_scale = [](const TimeTree& tree, const Value& heights) {
    return std::log(best_population_size(tree, heights));
  };
  return density;
}

}  // namespace felsen
