// A test for derivative rules.
#pragma once

#include <cstdint>
#include <string>

#include "felsen/ad/value.h"

#pragma GCC visibility push(default)
namespace felsen::ad {

struct GradientCheckOptions {
  /// The highest order. Each is checked in every sequence of forward and reverse mode.
  int order = 2;
  /// The step of the central differences.
  double step = 1e-4;
  /// The error allowed against differences, relative to one plus the size of the derivative.
  double tolerance = 1e-6;
  /// Chooses the directions.
  std::int64_t seed = 0;
};

/// Compares forward mode, reverse mode and finite differences of `f` at concrete `arguments`, along
/// random directions. Returns the first disagreement in words, or an empty string.
std::string check_gradients(const Callable& f, const Values& arguments,
                            const GradientCheckOptions& options = {});

}  // namespace felsen::ad
#pragma GCC visibility pop
