// Ranges of numbers.
#pragma once

#include <algorithm>
#include <limits>

#pragma GCC visibility push(default)
namespace felsen {

/// A closed range of numbers.
struct Interval {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();

  bool contains(double x) const { return x >= low && x <= high; }
  /// What both allow.
  Interval operator&(const Interval& other) const {
    return {std::max(low, other.low), std::min(high, other.high)};
  }
};

}  // namespace felsen
#pragma GCC visibility pop
