// The discrete gamma distribution, on plain numbers.
#pragma once

#include <vector>

namespace felsen {

inline constexpr int kHighestGammaOrder = 3;

struct GammaBins {
  int count;
  /// Whether a bin's rate is its median, and not its mean.
  bool uses_medians;
  /// Which derivative in the shape is wanted; 0 for the rates themselves.
  int order = 0;
};

/// The rates, which have mean 1, or a derivative of them.
std::vector<double> discrete_gamma(double shape, const GammaBins& bins);

}  // namespace felsen
