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

std::vector<Interval> cells_of_heights(const Posterior& posterior, bool counts_kinks) {
  const std::vector<double>& heights = posterior.parameters["heights"];
  const double margin = kMargin * heights.back();
  const TreePrior& prior = posterior.tree_prior.value();
  std::vector<double> ages =
      counts_kinks ? posterior.time_tree.value().tip_ages() : std::vector{0.0};
  ages.push_back(kInfinity);
  std::ranges::sort(ages);
  std::vector<Interval> cells;
  for (const double height : heights) {
    // A search ends within rounding of a jump, so the side is decided just as the density does.
    const auto next_age = std::ranges::upper_bound(ages, height * (1 + 1e-13));
    Interval cell{*(next_age - 1), *next_age - margin};
    if (prior.kind == TreePrior::kSkygrid) {
      const double last = prior.intervals - 1;
      const double width = prior.cutoff / last;
      const double place = std::min(std::floor(height / width), last);
      cell = cell & Interval{place > 0 ? place * width + margin : 0,
                             place < last ? (place + 1) * width - margin : kInfinity};
    }
    cells.push_back(cell);
  }
  return cells;
}

}  // namespace

void confine_heights(Posterior& posterior, bool counts_kinks) {
  posterior.height_cells = cells_of_heights(posterior, counts_kinks);
  Parameter& heights = posterior.parameters.list()[0];
  const double near = 2 * kMargin * heights.values.back();
  for (std::size_t i = 0; i < heights.values.size(); ++i) {
    for (const double edge : {posterior.height_cells[i].low, posterior.height_cells[i].high}) {
      if (!heights.is_fixed(i) && std::abs(heights.values[i] - edge) < near) {
        heights.values[i] = edge;
      }
    }
  }
}

void cross_edges(Posterior& posterior) {
  const std::vector<Interval> cells = cells_of_heights(posterior, true);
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
