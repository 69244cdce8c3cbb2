#include "src/analyses/fit/smooth_pieces.h"

#include <cmath>

#include "felsen/ad.h"
#include "src/analyses/posterior/evaluation.h"

namespace felsen {
namespace {

/// As shares of the root's height: what keeps a height off an edge, and what takes it across.
constexpr double kMargin = 1e-9;
constexpr double kStep = 1e-6;

/// The heights after one has moved, and has pushed those that were in its way. Empty if a tip or a
/// fixed height is.
std::vector<double> pushed(const JointModel& model, int node, double target) {
  const TimeTree& times = model.time_tree.value();
  const Parameter& before = model.heights();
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
      std::ranges::copy(model.tree.children(next), std::back_inserter(waiting));
    } else if (next != model.tree.root()) {
      waiting.push_back(model.tree.parents()[next]);
    }
  }
  return heights;
}

std::vector<Interval> pieces_of_heights(const JointModel& model, bool counts_kinks) {
  const std::vector<double>& heights = model.heights().values;
  const double margin = kMargin * heights.back();
  const auto& continuous_around = model.time_model.value().tree_density().continuous_around;
  std::vector<double> ages = counts_kinks ? ceilings_of(model) : std::vector<double>();
  if (counts_kinks && model.has_tree_prior()) {
    std::ranges::copy(model.time_tree.value().tip_ages(), std::back_inserter(ages));
  }
  ages.push_back(0);
  ages.push_back(kInfinity);
  std::ranges::sort(ages);
  std::vector<Interval> pieces;
  for (const double height : heights) {
    // The optimiser ends within rounding of a jump, so the side is decided just as the density
    // does.
    const auto next_age = std::ranges::upper_bound(ages, height * (1 + 1e-13));
    Interval piece{*(next_age - 1), *next_age - margin};
    if (continuous_around) {
      const auto [low, high] = continuous_around(height);
      piece = piece & Interval{low + margin, high - margin};
    }
    pieces.push_back(piece);
  }
  return pieces;
}

}  // namespace

std::vector<double> ceilings_of(const JointModel& model) {
  std::vector<double> ceilings;
  for (std::size_t i = 0; i + 1 < model.heights().values.size(); ++i) {
    const double high = model.range_of(0, i).high;
    if (!model.heights().is_fixed(i) && std::isfinite(high)) ceilings.push_back(high);
  }
  return ceilings;
}

void confine_to_pieces(JointModel& model, bool counts_kinks) {
  model.height_limits = pieces_of_heights(model, counts_kinks);
  Parameter& heights = model.heights();
  const double near = 2 * kMargin * heights.values.back();
  for (std::size_t i = 0; i < heights.values.size(); ++i) {
    for (const double edge : {model.height_limits[i].low, model.height_limits[i].high}) {
      if (!heights.is_fixed(i) && std::abs(heights.values[i] - edge) < near) {
        heights.values[i] = edge;
      }
    }
  }
}

void step_into_better_pieces(JointModel& model) {
  const std::vector<Interval> pieces = pieces_of_heights(model, true);
  const ad::Value slopes = ad::tensor(
      slopes_in_heights(model.parameters, std::bind_front(&JointModel::log_likelihood, &model)));
  const ad::Function near_here([&](const ad::Values& heights) {
    ad::Values values = model.parameters.tensors();
    values[0] = heights[0];
    return ad::Values{model.log_prior(values) + sum(slopes * heights[0])};
  });
  std::vector<double>& heights = model.heights().values;
  const double step = kStep * heights.back();
  double best = near_here({ad::tensor(heights)})[0].item();
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    for (const double target : {pieces[i].low - step, pieces[i].high + step}) {
      if (!(std::abs(target - heights[i]) < 2 * step)) continue;
      std::vector<double> moved = pushed(model, model.time_tree->internal_nodes()[i], target);
      const double value = moved.empty() ? best : near_here({ad::tensor(moved)})[0].item();
      if (!(value > best)) continue;
      best = value;
      heights = std::move(moved);
      break;
    }
  }
}

}  // namespace felsen
