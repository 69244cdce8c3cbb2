// Figures as SVG, for a `Page`, whose style they use.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "felsen/tree.h"

namespace felsen::report {

/// `places` has each node's place on the axis. `intervals` is empty, or has a range for each node.
std::string tree_figure(const Tree& tree, std::span<const double> places,
                        std::span<const std::pair<double, double>> intervals,
                        std::string_view axis_title, bool shows_inner_labels = false);

/// A line for each chain.
std::string trace_figure(std::string_view title, const std::vector<std::vector<double>>& chains);

/// A smooth estimate from draws.
std::string density_figure(std::string_view title, std::span<const double> draws);

/// At each `x`: three logarithms to the base 10.
struct Band {
  std::vector<double> x;
  std::vector<double> low;
  std::vector<double> middle;
  std::vector<double> high;
};
std::string band_figure(const Band& band, std::string_view x_title, std::string_view y_title);

/// A bar for each site, from 0 to 1. Those above `threshold` stand out.
std::string probability_figure(std::span<const double> probabilities, double threshold,
                               std::string_view x_title, std::string_view y_title);

struct Regression {
  std::span<const double> x;
  std::span<const double> y;
  /// Shown over a point when the pointer is on it.
  std::span<const std::string> names;
  double slope;
  double intercept;
  /// Names of points that stand out.
  std::span<const std::string> outliers;
};
std::string regression_figure(const Regression& regression, std::string_view x_title,
                              std::string_view y_title);

}  // namespace felsen::report
