// Exact scaling by powers of two, without calls to the maths library.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace felsen {

/// The exponent of `x`, from -1023 (zero and subnormals) to 1024.
inline std::int32_t binary_exponent(double x) {
  return static_cast<std::int32_t>(std::bit_cast<std::uint64_t>(x) >> 52U & 0x7FFU) - 1023;
}

/// Zero below the normal range, and the largest power above it.
inline double power_of_two(std::int32_t exponent) {
  const auto biased = static_cast<std::uint64_t>(std::clamp(exponent, -1023, 1023) + 1023);
  return std::bit_cast<double>(biased << 52U);
}

/// A term of a site's likelihood that is exactly zero may have an unbounded derivative, such as the
/// invariant term of a variable site. Its factor is held to this power of two, so that the zero
/// that multiplies the derivative later does not give NaN.
inline constexpr std::int32_t kLargestZeroTermExponent = 900;

}  // namespace felsen
