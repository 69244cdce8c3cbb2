#include "felsen/ad/ops.h"
#include "src/models/catalog.h"

namespace felsen {
namespace {

using ad::Value;

Value log_density(const TimeTree& tree, const Value& heights, const ad::Values& x) {
  const Value& rate = x[0];
  const Value& turnover = x[1];
  const Value& sampled = x[2];
  const Value merges = tree.merge_heights(heights);
  const Value root = gather(heights, heights.shape()[0] - 1);
  const std::int64_t count = merges.shape()[0];
  const auto z = [&](const Value& h) {
    return -rate * h - log(sampled + (1.0 - sampled - turnover) * exp(-rate * h));
  };
  return sum(count * log(2.0 * rate * sampled) + (count + 1) * log1p(-turnover) + z(root)) +
         sum(2.0 * z(merges) + rate * merges) - lgamma(Value(count + 1));
}

TreeDensity make(const TimeContext& /*context*/, const std::vector<double>& /*constants*/) {
  const Distribution flat{Distribution::kBeta, {1, 1}};
  return {{declare_time_scale("diversification_rate", "the birth rate less the death rate"),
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
          best_birth_rate};
}

}  // namespace

void add_birth_death(Catalog& catalog) {
  catalog.tree_priors.push_back({.name = "birth_death",
                                 .summary = "lineages that split and end, and are sampled",
                                 .needs_tips_of_one_age = true,
                                 .make = make});
}

}  // namespace felsen
