#include "felsen/ad/ops.h"
#include "src/models/catalog.h"
#include "src/models/priors/coalescent.h"

namespace felsen {
namespace {

using ad::Value;

PopulationHistory growing(const ad::Values& x) {
  return {
      [size = x[0], rate = x[1]](const Value& t) { return log(size) - rate * t; },
      [size = x[0], rate = x[1]](const Value& t) { return t * relative_expm1(rate * t) / size; }};
}

TreeDensity make(const TimeContext& /*context*/, const std::vector<double>& /*constants*/) {
  const Declaration growth{.name = "growth_rate",
                           .meaning = "per unit of time; its prior is per height of the root",
                           .role = Role::kGrowth,
                           .domain = Domain::kReal,
                           .defaults = {0},
                           .prior = Distribution{Distribution::kNormal, {0, 20}}};
  return coalescent_density({declare_population_size(), growth}, growing);
}

}  // namespace

void add_exponential_coalescent(Catalog& catalog) {
  catalog.tree_priors.push_back({.name = "exponential_coalescent",
                                 .summary = "a population that grows exponentially",
                                 .make = make});
}

}  // namespace felsen
