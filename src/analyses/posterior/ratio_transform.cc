#include "src/analyses/posterior/ratio_transform.h"

#include <bit>
#include <cmath>

#include "felsen/ad/control.h"
#include "felsen/ad/ops.h"
#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

using ad::Value;
using ad::Values;

constexpr double kNoCeiling = 1e100;

}  // namespace

RatioTransform::RatioTransform(const TimeTree& tree, std::vector<Interval> limits)
    : limits_(std::move(limits)) {
  const Tree& shape = tree.tree();
  for (const int node : tree.internal_nodes()) {
    Interval& own = limits_[tree.place_of(node)];
    double oldest = 0;
    for (const int child : shape.children(node)) {
      oldest = std::max(oldest,
                        shape.is_tip(child) ? tree.age_of(child) : floors_[tree.place_of(child)]);
    }
    if (own.high < oldest * (1 - 1e-6) || own.high < own.low) {
      fail("the height of {} must be at most {:.6g}, but also at least {:.6g}",
           node == shape.root() ? "the root" : shown(shape.branch_names()[node]), own.high,
           std::max(oldest, own.low));
    }
    own.low = std::min(std::max(own.low, oldest), own.high);
    floors_.push_back(own.low);
    ceilings_.push_back(std::min(own.high, kNoCeiling));
    parents_.push_back(tree.place_of(node == shape.root() ? node : shape.parents()[node]));
  }
  // A limit that an ancestor's implies is dropped, since at a tie it would take the derivative.
  std::vector<double> lowest = ceilings_;
  for (std::size_t i = root(); i-- > 0;) {
    if (lowest[parents_[i]] > lowest[i]) continue;
    lowest[i] = lowest[parents_[i]];
    ceilings_[i] = kNoCeiling;
  }
}

Interval RatioTransform::range_of(std::size_t place) const {
  if (place == root()) return limits_[place];
  return {0, limits_[place].low < limits_[place].high ? 1.0 : 0.0};
}

// Each height is min(offset + slope * x, cap), where x is the height of an ancestor. Such maps are
// closed under composition, so each trip doubles every node's reach, until all reach the root.
Value RatioTransform::heights(const Value& ratios) const {
  const bool has_caps = std::any_of(ceilings_.begin(), ceilings_.end() - 1,
                                    [](double ceiling) { return ceiling < kNoCeiling; });
  const auto compose = [&](const Value& /*trip*/, const Values& state) {
    const Value& ancestors = state[0];
    const Value& offsets = state[1];
    const Value& slopes = state[2];
    const auto through = [&](const Value& x) { return offsets + slopes * gather(x, ancestors); };
    Values next = {gather(ancestors, ancestors), through(offsets),
                   slopes * gather(slopes, ancestors)};
    if (has_caps) next.push_back(minimum(state[3], through(state[3])));
    return next;
  };
  std::vector<std::size_t> depths(limits_.size());
  for (std::size_t i = root(); i-- > 0;) depths[i] = depths[parents_[i]] + 1;

  const auto last = static_cast<std::int64_t>(root());
  const Value slopes = scatter(ratios, last, 0.0);
  const Value offsets = scatter((1.0 - slopes) * ad::tensor(floors_), last, gather(ratios, last));
  Values state = {ad::indices(parents_), offsets, slopes};
  if (has_caps) state.push_back(offsets + slopes * ad::tensor(ceilings_));
  state = ad::for_loop(std::bit_width(std::ranges::max(depths)), compose, std::move(state));
  return has_caps ? minimum(state[1], state[3]) : state[1];
}

Value RatioTransform::log_jacobian(const Value& heights) const {
  std::vector<std::int64_t> moving;
  for (std::size_t i = 0; i < root(); ++i) {
    if (range_of(i).high > 0) moving.push_back(static_cast<std::int64_t>(i));
  }
  const Value rooms =
      minimum(gather(heights, ad::indices(parents_)), ad::tensor(ceilings_)) - ad::tensor(floors_);
  return sum(log(gather(rooms, ad::indices(moving))));
}

double RatioTransform::room(std::size_t place, std::span<const double> heights) const {
  return std::min(heights[parents_[place]], ceilings_[place]) - floors_[place];
}

std::vector<double> RatioTransform::ratios(std::span<const double> heights) const {
  std::vector<double> all;
  for (std::size_t i = 0; i < root(); ++i) {
    const double whole = room(i, heights);
    all.push_back(whole > 0 ? std::clamp((heights[i] - floors_[i]) / whole, 0.0, 1.0) : 0);
  }
  all.push_back(std::clamp(heights.back(), limits_.back().low, limits_.back().high));
  return all;
}

std::vector<double> RatioTransform::valid_near(std::vector<double> heights, double gap) const {
  for (std::size_t i = 0; i <= root(); ++i) {
    heights[i] = std::max(heights[i], floors_[i] + gap);
    if (i < root()) heights[parents_[i]] = std::max(heights[parents_[i]], heights[i] + gap);
  }
  // A node that must come down takes those below it along, since they keep their ratios.
  std::vector<double> shares = ratios(heights);
  for (std::size_t i = 0; i <= root(); ++i) {
    const auto [low, high] = range_of(i);
    if (shares[i] >= high) shares[i] = std::lerp(low, high, 0.9);
  }
  return this->heights(ad::tensor(shares)).to_vector();
}

void RatioTransform::choose_idle_ratios(std::span<double> ratios, std::span<const double> heights,
                                        std::vector<double> slopes) const {
  for (std::size_t i = 0; i < root(); ++i) {
    if (room(i, heights) <= 1e-14 * heights.back()) {
      ratios[i] = slopes[i] > 0 ? range_of(i).high : 0;
    }
    if (heights[parents_[i]] < ceilings_[i]) slopes[parents_[i]] += ratios[i] * slopes[i];
  }
}

std::vector<double> RatioTransform::curvatures(std::span<const double> heights,
                                               std::span<const double> above,
                                               std::vector<double> to_tips) const {
  const std::vector<double> shares = ratios(heights);
  // Until its turn, a node has the curvature in its height of all branches below it.
  std::vector<double> all = std::move(to_tips);
  for (std::size_t i = 0; i < root(); ++i) {
    const double follows = heights[parents_[i]] < ceilings_[i] ? shares[i] : 0;
    all[parents_[i]] += above[i] * std::pow(1 - follows, 2) + all[i] * std::pow(follows, 2);
    all[i] = (above[i] + all[i]) * std::pow(room(i, heights), 2);
  }
  return all;
}

}  // namespace felsen
