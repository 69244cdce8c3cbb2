// Trying a point that may lie outside a function's domain.
#pragma once

#include <limits>
#include <span>

#include "felsen/error.h"
#include "felsen/inference.h"

namespace felsen::inference {

/// Minus infinity where the function refuses its input.
inline double value_or_ruled_out(const Objective& objective, std::span<const double> x,
                                 std::span<double> gradient) {
  try {
    return objective(x, gradient);
  } catch (const InputError&) {
    return -std::numeric_limits<double>::infinity();
  }
}

}  // namespace felsen::inference
