#include "felsen/ad/ops.h"
#include "src/models/catalog.h"

namespace felsen {
namespace {

using ad::Value;

Value z(const Value& h, const ad::Values& x) {
  const Value& rate = x[0];
  const Value& sampled = x[2];
  return -rate * h - log(sampled + (1.0 - sampled - x[1]) * exp(-rate * h));
}

Value log_density(const TimeTree& tree, const Value& heights, const ad::Values& x) {
  const Value& rate = x[0];
  const Value merges = tree.merge_heights(heights);
  const Value root = gather(heights, heights.shape()[0] - 1);
  const std::int64_t count = merges.shape()[0];
  return sum(count * log(2.0 * rate * x[2]) + (count + 1) * log1p(-x[1]) + z(root, x)) +
         sum(2.0 * z(merges, x) + rate * merges) - lgamma(Value(count + 1));
}

PriorFactors factors(const Value& times, const ad::Values& x) {
  const Value of_turnover = log1p(-x[1]);
  return {.merge = log(2.0 * x[0] * x[2]) + of_turnover + 2.0 * z(times, x) + x[0] * times,
          .root = z(times, x) + of_turnover};
}

TreeDensity make(const TimeContext& /*context*/, const std::vector<double>& /*constants*/) {
  const Distribution flat{Distribution::kBeta, {1, 1}};
  return {{declare_time_scale("diversification_rate", "the birth rate less the death rate", -1),
           {.name = "turnover",
            .meaning = "the death rate over the birth rate",
            .domain = Domain::kProportion,
            .defaults = {0.5},
            .prior = flat},
           {.name = "sampling_fraction",
            .meaning = "the share of the living lineages that are tips",
            .domain = Domain::kFraction,
            .defaults = {1},
            .prior = flat}},
          log_density,
          best_birth_rate,
          factors};
}

}  // namespace

void add_birth_death(Catalog& catalog) {
  catalog.tree_priors.push_back({.name = "birth_death",
                                 .summary = "lineages that split and end, and are sampled",
                                 .needs_tips_of_one_age = true,
                                 .make = make});
}

}  // namespace felsen
