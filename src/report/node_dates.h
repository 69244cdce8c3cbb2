// The dates of a tree's nodes, from any analysis.
#pragma once

#include <string>
#include <vector>

#include "felsen/report.h"

namespace felsen::report {

/// For each node. Limits that are not known are not finite. Throws `InputError` without dates.
struct NodeDates {
  explicit NodeDates(const Dating& dating);
  explicit NodeDates(const Fit& fitted);
  explicit NodeDates(const Sample& sampled);

  /// For a NEXUS tree: the name of an inner node, and the date with its interval.
  std::string note(int node) const;

  /// With names for its inner nodes, and lengths in years.
  Tree tree;
  std::vector<double> dates;
  std::vector<Interval> intervals;

 private:
  /// `heights` has an interval for each of them.
  NodeDates(const Posterior& posterior, const Parameters& values,
            const std::vector<Interval>& heights);
};

/// For each height: 1.96 standard errors each way, or the central 95% of the draws.
std::vector<Interval> height_intervals(const Fit& fitted);
std::vector<Interval> height_intervals(const Sample& sampled);

}  // namespace felsen::report
