#include "felsen/ad/ops.h"
#include "src/models/catalog.h"
#include "src/models/priors/coalescent.h"

namespace felsen {
namespace {

using ad::Value;

/// expm1(x) / x, with its derivatives also at zero.
Value relative_expm1(const Value& x) {
  const Value is_small = abs(x) < 0.01;
  Value series = 1.0;
  for (int k = 8; k > 1; --k) series = 1.0 + series * x / k;
  const Value safe = where(is_small, 1.0, x);
  return where(is_small, series, expm1(safe) / safe);
}

Value log_density(const TimeTree& tree, const Value& heights, const ad::Values& x) {
  const Value& size = x[0];
  const Value& rate = x[1];
  return coalescent(tree, heights,
                    {[&](const Value& t) { return log(size) - rate * t; },
                     [&](const Value& t) { return t * relative_expm1(rate * t) / size; }});
}

TreeDensity make(const TimeContext& /*context*/, const std::vector<double>& /*constants*/) {
  const Declaration growth{.name = "growth_rate",
                           .meaning = "per unit of time; its prior is per height of the root",
                           .role = Role::kGrowth,
                           .domain = Domain::kReal,
                           .defaults = {0},
                           .prior = Distribution{Distribution::kNormal, {0, 20}}};
  return {{declare_population_size(), growth}, log_density, best_population_size};
}

}  // namespace

void add_exponential_coalescent(Catalog& catalog) {
  catalog.tree_priors.push_back({.name = "exponential_coalescent",
                                 .summary = "a population that grows exponentially",
                                 .make = make});
}

}  // namespace felsen
