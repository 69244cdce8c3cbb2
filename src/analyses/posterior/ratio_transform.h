// Node heights from numbers that have bounds of their own (Ji et al. 2023).
//
// A node's *floor* is the oldest age, or lower limit, at or below it. Its *ratio*, from 0 to 1, is
// its place between that floor and the lower of its parent's height and its own upper limit.
// A list of ratios has the root's height as its last entry.
#pragma once

#include <span>
#include <vector>

#include "felsen/ad/value.h"
#include "felsen/priors.h"
#include "src/models/clocks/time_tree.h"

namespace felsen {

class RatioTransform {
 public:
  /// `limits` has one interval per height. Throws `InputError` if no heights can meet them.
  RatioTransform(const TimeTree& tree, std::vector<Interval> limits);

  /// A node whose limits leave one height has the ratio 0.
  Interval range_of(std::size_t place) const;

  ad::Value heights(const ad::Value& ratios) const;
  /// Of the heights that can move, in their ratios.
  ad::Value log_jacobian(const ad::Value& heights) const;

  /// The inverse. A height outside its room is moved to the nearer end.
  std::vector<double> ratios(std::span<const double> heights) const;
  /// Heights near these, strictly within their limits, and `gap` apart where there is room.
  std::vector<double> valid_near(std::vector<double> heights, double gap) const;

  /// A node whose parent is on its floor has no room, and any ratio gives the same heights. This
  /// gives it the one with which the `slopes` in the heights gain most when the parent rises.
  void choose_idle_ratios(std::span<double> ratios, std::span<const double> heights,
                          std::vector<double> slopes) const;

  /// The second derivative in each ratio of a sum over the branches, from those of its terms in
  /// their durations: of the branch `above` each node, and of all that lead from it `to_tips`.
  std::vector<double> curvatures(std::span<const double> heights, std::span<const double> above,
                                 std::vector<double> to_tips) const;

 private:
  std::size_t root() const { return limits_.size() - 1; }
  double room(std::size_t place, std::span<const double> heights) const;

  /// The root is its own parent.
  std::vector<std::int64_t> parents_;
  /// From the floor to the upper limit.
  std::vector<Interval> limits_;
  std::vector<double> floors_;
  /// Finite, so that a ratio of zero can multiply them.
  std::vector<double> ceilings_;
};

}  // namespace felsen
