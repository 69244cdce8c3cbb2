#include "felsen/ad/ops.h"
#include "src/models/catalog.h"

namespace felsen {
namespace {

using ad::Value;

/// The sum of the branches' durations, given the heights of the merges.
Value total_time(const Value& heights, const Value& merges) {
  return sum(slice(heights, -1, heights.shape()[0])) + sum(merges);
}

Value log_density(const TimeTree& tree, const Value& heights, const ad::Values& rate) {
  const Value merges = tree.merge_heights(heights);
  return sum(merges.shape()[0] * log(rate[0]) - rate[0] * total_time(heights, merges));
}

PriorFactors factors(const Value& times, const ad::Values& rate) {
  return {.merge = log(rate[0]) - rate[0] * times, .root = -rate[0] * times};
}

}  // namespace

double best_birth_rate(const TimeTree& tree, const Value& heights) {
  const Value merges = tree.merge_heights(heights);
  return (merges.shape()[0] / total_time(heights, merges)).item();
}

void add_yule(Catalog& catalog) {
  catalog.tree_priors.push_back(
      {.name = "yule",
       .summary = "lineages that split, and never end",
       .needs_tips_of_one_age = true,
       .make = [](const TimeContext&, const std::vector<double>&) {
         return TreeDensity{
             {declare_time_scale("birth_rate", "splits per lineage and unit of time", -1)},
             log_density,
             best_birth_rate,
             factors};
       }});
}

}  // namespace felsen
