// Numbers whose exponent has no practical bound.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "src/kernels/scratch.h"
#include "src/support/exponents.h"

namespace felsen::kernels {

/// The cap on the derivative in a zero, which has no bound. It leaves room for sums, and for the
/// factors that turn it into those of parameters.
inline constexpr std::int32_t kLargestExponentAtZero = 980;
inline constexpr std::int32_t kLargestExponentOfAll = 1022;

/// A mantissa near one, or zero, times two to an exponent.
struct Extended {
  static Extended of(double x, std::int32_t power = 0) {
    if (x == 0) return {};
    const std::int32_t own = std::min(binary_exponent(x), 1022);
    return {x * power_of_two(-own), power + own};
  }

  Extended operator*(Extended b) const { return of(mantissa * b.mantissa, exponent + b.exponent); }

  Extended operator+(Extended b) const {
    if (mantissa == 0 || b.mantissa == 0) return mantissa == 0 ? b : *this;
    const std::int32_t top = std::max(exponent, b.exponent);
    return of(mantissa * power_of_two(exponent - top) + b.mantissa * power_of_two(b.exponent - top),
              top);
  }

  /// One that is too large is capped.
  double plain(std::int32_t largest_exponent) const {
    return mantissa * power_of_two(std::min(exponent, largest_exponent));
  }

  double mantissa = 0;
  std::int32_t exponent = 0;
};

/// One with its directional derivative.
struct ExtendedDual {
  static ExtendedDual load(In from, bool has_tangent) {
    return {Extended::of(*from.value), has_tangent ? Extended::of(*from.tangent) : Extended()};
  }

  ExtendedDual operator+(const ExtendedDual& b) const {
    return {value + b.value, tangent + b.tangent};
  }
  ExtendedDual operator*(const ExtendedDual& b) const {
    return {value * b.value, tangent * b.value + value * b.tangent};
  }
  /// Times two to that power.
  ExtendedDual shifted(std::int32_t shift) const { return *this * ExtendedDual{{1, shift}}; }

  void add_to(Out to, std::int32_t largest_exponent = kLargestExponentAtZero) const {
    *to.value += value.plain(largest_exponent);
    if (to.has_tangent()) *to.tangent += tangent.plain(largest_exponent);
  }

  Extended value;
  Extended tangent;
};

}  // namespace felsen::kernels
