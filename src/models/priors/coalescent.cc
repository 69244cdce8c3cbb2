#include "src/models/priors/coalescent.h"

#include <algorithm>

#include "felsen/ad/ops.h"
#include "src/models/catalog.h"

namespace felsen {

using ad::Value;

namespace {

PopulationHistory constant(const ad::Values& x) {
  return {[size = x[0]](const Value&) { return log(size); },
          [size = x[0]](const Value& t) { return t / size; }};
}

// The integral over the pairs of lineages is summed by parts: an event adds the intensity at its
// time, times the number of pairs that it takes away. At a tie, tips come before merges.
Value coalescent(const TimeTree& tree, const Value& heights, const PopulationHistory& history) {
  const Value merges = tree.merge_heights(heights);
  std::vector<double> ages = tree.tip_ages();
  std::ranges::sort(ages);
  const std::int64_t tips = std::ssize(ages);
  const Value samples = ad::tensor(ages);
  // Rounding may leave a merge just below its own tip or child, which must still come first.
  const Value parted = stop_gradient(merges) * (1.0 + 4e-15 * (ad::arange(tips - 1) + 25));
  const ad::Values order = split(ranks(ad::concat({samples, parted})), {tips, tips - 1});
  const Value before_sample = 2 * ad::arange(tips) - order[0];
  const Value before_merge = order[1] - 2 * ranks(parted);
  return sum(before_sample * history.intensity(samples)) -
         sum((before_merge - 1) * history.intensity(merges) + history.log_size(merges));
}

}  // namespace

Value relative_expm1(const Value& x) {
  const Value is_small = abs(x) < 0.01;
  Value series = 1.0;
  for (int k = 8; k > 1; --k) series = 1.0 + series * x / k;
  const Value safe = where(is_small, 1.0, x);
  return where(is_small, series, expm1(safe) / safe);
}

TreeDensity coalescent_density(std::vector<Declaration> parameters,
                               const std::function<PopulationHistory(const ad::Values&)>& history,
                               const std::function<Value(const ad::Values&)>& rest) {
  return {std::move(parameters),
          [=](const TimeTree& tree, const Value& heights, const ad::Values& x) {
            const Value of_tree = coalescent(tree, heights, history(x));
            return rest ? of_tree + rest(x) : of_tree;
          },
          best_population_size,
          [=](const Value& times, const ad::Values& x) {
            const PopulationHistory own = history(x);
            return PriorFactors{-own.log_size(times), own.intensity(times), 0.0,
                                rest ? rest(x) : 0.0};
          },
          true};
}

double best_population_size(const TimeTree& tree, const Value& heights) {
  return -coalescent(tree, heights, constant({1.0})).item() /
         static_cast<double>(tree.tip_ages().size() - 1);
}

Declaration declare_population_size() {
  return declare_time_scale("population_size",
                            "at present: the mean time that two lineages take to merge", 1);
}

void add_coalescent(Catalog& catalog) {
  catalog.tree_priors.push_back({.name = "coalescent",
                                 .summary = "a population of constant size",
                                 .make = [](const TimeContext&, const std::vector<double>&) {
                                   return coalescent_density({declare_population_size()}, constant);
                                 }});
}

}  // namespace felsen
