// A population whose size is constant on each interval of a grid, and takes a random walk.
#include <cmath>

#include "felsen/ad/ops.h"
#include "src/models/catalog.h"
#include "src/models/priors/grid.h"

namespace felsen {
namespace {

using ad::Value;

PopulationHistory stepping(const Value& log_sizes, double width) {
  const std::int64_t count = log_sizes.shape()[0];
  const Value rates = exp(-log_sizes);
  const Value at_starts = cumsum(ad::concat({ad::zeros({1}), rates * width}));
  return {[=](const Value& t) { return gather(log_sizes, interval_of(t, width, count)); },
          [=](const Value& t) {
            const Value i = interval_of(t, width, count);
            return gather(at_starts, i) + (t - i * width) * gather(rates, i);
          }};
}

TreeDensity make(const TimeContext& context, const std::vector<double>& cutoff) {
  TreeDensity density =
      walk_on_grid(context, cutoff[0], "one for each interval, from the present back", stepping);
  const auto last = static_cast<double>(density.parameters[0].defaults.size() - 1);
  density.continuous_around = [last, width = cutoff[0] / last](double height) {
    const double place = std::min(std::floor(height / width), last);
    return Interval{place > 0 ? place * width : -kInfinity,
                    place < last ? (place + 1) * width : kInfinity};
  };
  return density;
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
