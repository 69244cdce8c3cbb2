#include "src/models/priors/coalescent.h"

#include <algorithm>

#include "felsen/ad/ops.h"
#include "src/models/catalog.h"

namespace felsen {

using ad::Value;

namespace {

Value at_constant_size(const TimeTree& tree, const Value& heights, const ad::Values& size) {
  return coalescent(
      tree, heights,
      {[&](const Value&) { return log(size[0]); }, [&](const Value& t) { return t / size[0]; }});
}

}  // namespace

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

double best_population_size(const TimeTree& tree, const Value& heights) {
  return -at_constant_size(tree, heights, {1.0}).item() /
         static_cast<double>(tree.tip_ages().size() - 1);
}

Declaration declare_population_size() {
  return declare_time_scale("population_size",
                            "at present: the mean time that two lineages take to merge");
}

void add_coalescent(Catalog& catalog) {
  catalog.tree_priors.push_back(
      {.name = "coalescent",
       .summary = "a population of constant size",
       .make = [](const TimeContext&, const std::vector<double>&) {
         return TreeDensity{{declare_population_size()}, at_constant_size, best_population_size};
       }});
}

}  // namespace felsen
