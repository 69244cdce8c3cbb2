// The logarithm of the gamma function, for positive numbers and for Taylor series around them.
//
// `std::lgamma`, which Boost's own version for series calls, writes a global that threads share.
#pragma once

#include <boost/math/differentiation/autodiff.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <boost/math/special_functions/polygamma.hpp>
#include <cstddef>

#include "src/support/in_doubles.h"

namespace felsen {

inline double log_gamma(double x) { return boost::math::lgamma(x, InDoubles()); }

template <std::size_t kOrder>
auto log_gamma(const boost::math::differentiation::detail::fvar<double, kOrder>& series) {
  const auto x = static_cast<double>(series);
  return series.apply_derivatives(kOrder, [x](std::size_t order) {
    return order == 0 ? log_gamma(x) : boost::math::polygamma(static_cast<int>(order) - 1, x);
  });
}

}  // namespace felsen
