#include "src/posterior/cells.h"

#include <cmath>

#include "felsen/ad.h"
#include "src/posterior/evaluation.h"

namespace felsen {
namespace {

/// As shares of the root's height: what keeps a height off an edge, and what takes it across.
constexpr double kMargin = 1e-9;
constexpr double kStep = 1e-6;

/// The heights after one has moved, and has pushed those that were in its way. Empty if a tip or a
/// fixed height is.
std::vector<double> pushed(const Posterior& posterior, int node, double target) {
  const TimeTree& times = posterior.time_tree.value();
  const Parameter& before = posterior.parameters.list()[0];
  std::vector<double> heights = before.values;
  const bool rises = target > heights[times.place_of(node)];
  for (std::vector<int> waiting = {node}; !waiting.empty();) {
    const int next = waiting.back();
    waiting.pop_back();
    const int place = times.place_of(next);
    const double height = place < 0 ? times.age_of(next) : heights[place];
    if (rises ? height >= target : height <= target) continue;
    if (place < 0 || before.is_fixed(place)) return {};
    heights[place] = target;
    if (!rises) {
      std::ranges::copy(posterior.tree.children(next), std::back_inserter(waiting));
    } else if (next != posterior.tree.root()) {
      waiting.push_back(posterior.tree.parents()[next]);
    }
  }
  return heights;
}

}  // namespace

std::vector<Interval> cells_of_heights(const Posterior& posterior, bool counts_kinks) {
  const std::vector<double>& heights = posterior.parameters["heights"];
  const double margin = kMargin * heights.back();
  std::vector<double> starts = {0};
  std::vector<double> ends = {kInfinity};
  const TreePrior& prior = posterior.tree_prior.value();
  for (std::size_t i = 1; prior.kind == TreePrior::kSkygrid && i < prior.intervals; ++i) {
    const double jump = prior.cutoff * i / (prior.intervals - 1);
    starts.push_back(jump + margin);
    ends.push_back(jump - margin);
  }
  for (const double age :
       counts_kinks ? posterior.time_tree.value().tip_ages() : std::vector<double>()) {
    starts.push_back(age);
    ends.push_back(age - margin);
  }
  std::ranges::sort(starts);
  std::ranges::sort(ends);
  std::vector<Interval> cells;
  for (const double height : heights) {
    const double low = *(std::ranges::upper_bound(starts, height + margin / 2) - 1);
    const double high = *std::ranges::lower_bound(ends, height - margin / 2);
    cells.push_back({std::min(low, height), std::max(high, height)});
  }
  return cells;
}

void cross_edges(Posterior& posterior, const std::vector<Interval>& cells) {
  const ad::Value slopes = ad::tensor(evaluate(posterior, {.gradient = true}).gradient["heights"]);
  const ad::Function near_here([&](const ad::Values& heights) {
    ad::Values values = tensors_of(posterior.parameters.list());
    values[0] = heights[0];
    return ad::Values{posterior.log_prior(values) + sum(slopes * heights[0])};
  });
  std::vector<double>& heights = posterior.parameters["heights"];
  const double step = kStep * heights.back();
  double best = near_here({ad::tensor(heights)})[0].item();
  for (std::size_t i = 0; i < cells.size(); ++i) {
    for (const double target : {cells[i].low - step, cells[i].high + step}) {
      if (!(std::abs(target - heights[i]) < 2 * step)) continue;
      std::vector<double> moved =
          pushed(posterior, posterior.time_tree->internal_nodes()[i], target);
      const double value = moved.empty() ? best : near_here({ad::tensor(moved)})[0].item();
      if (!(value > best)) continue;
      best = value;
      heights = std::move(moved);
      break;
    }
  }
}

}  // namespace felsen
