// The regression of each tip's distance from the root on its date.
#pragma once

#include <vector>

#include "src/posterior/time_tree.h"

namespace felsen {

struct RootToTip {
  /// Whether the slope is more than two standard errors above zero.
  bool has_signal() const;

  /// For each tip: its date or else minus its age, and its distance in substitutions.
  std::vector<double> times;
  std::vector<double> distances;
  double slope = 0;
  /// The distance at the time zero.
  double intercept = 0;
  double correlation = 0;
};

/// The data do not say where on its two branches the root lies. It is moved, in `lengths`, to where
/// the correlation is highest.
RootToTip regress_on_dates(const TimeTree& tree, std::vector<double>& lengths);

}  // namespace felsen
