// Timing several things against each other.
#pragma once

#include <functional>
#include <vector>

namespace felsen::bench {

struct Contender {
  std::function<void()> call;
  /// Optional, and not timed: runs before each call.
  std::function<void()> prepare;
};

/// Of one call.
double seconds_for(const Contender& contender);

/// Seconds per call. The contenders take turns, so that they meet the same machine, and each figure
/// is the median of the turns.
std::vector<double> time_interleaved(const std::vector<Contender>& contenders, int turns);

/// Multiply-adds per second, on one core, with the instruction set that the kernels use.
double measure_peak();

}  // namespace felsen::bench
