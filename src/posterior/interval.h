// A closed range of numbers.
#pragma once

#include <algorithm>
#include <limits>

namespace felsen {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Interval {
  double low = -kInfinity;
  double high = kInfinity;

  /// What both allow.
  Interval operator&(const Interval& other) const {
    return {std::max(low, other.low), std::min(high, other.high)};
  }
};

}  // namespace felsen
