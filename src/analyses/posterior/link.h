// From one coordinate to one number between bounds.
#pragma once

#include <cstdint>
#include <span>

#include "felsen/ad/value.h"
#include "felsen/priors.h"

namespace felsen {

struct Link {
  enum Kind : std::uint8_t {
    /// `unit * x`
    kLinear,
    /// `low + x (x + 2 unit)`: a count of changes has the same curvature at every length.
    kSquare,
    /// `low + unit (exp(x) - 1)`: logarithmic above the unit, but the bound can be reached.
    kSoft,
    /// `low + exp(x)`
    kExponential,
    /// The logistic function, from `low` to `high`.
    kLogistic,
  };
  static constexpr int kKinds = 5;

  /// Of a number in `range`. Where the bounds cannot be reached, one on them is moved inside.
  double coordinate_of(double y) const;
  /// Those of the coordinate.
  Interval bounds() const;

  Kind kind;
  Interval range;
  double unit = 1;
};

struct Linked {
  ad::Value numbers;
  /// Only for the kinds that sampling uses: linear, exponential and logistic.
  ad::Value log_jacobian;
};

/// Applies links of one kind, each to its entry of `x`.
Linked apply_links(std::span<const Link> links, const ad::Value& x);

}  // namespace felsen
