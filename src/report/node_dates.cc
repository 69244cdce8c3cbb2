#include "src/report/node_dates.h"

#include <fmt/core.h>

#include <cmath>

#include "src/analyses/posterior/joint_model.h"
#include "src/support/fail.h"

namespace felsen::report {
namespace {

const Parameters& means_of(const Sample& sampled) {
  if (!sampled.means) fail("the sample has no summaries: nothing was drawn, or it is not finished");
  return *sampled.means;
}

}  // namespace

NodeDates::NodeDates(const Dating& dating)
    : tree(with_node_names(dating.tree)), dates(dating.dates), intervals(dating.date_intervals) {}

NodeDates::NodeDates(const Fit& fitted)
    : NodeDates(fitted.posterior, fitted.parameters, height_intervals(fitted)) {}

NodeDates::NodeDates(const Sample& sampled)
    : NodeDates(sampled.posterior, means_of(sampled), height_intervals(sampled)) {}

NodeDates::NodeDates(const Posterior& posterior, const Parameters& values,
                     const std::vector<Interval>& heights)
    : tree(with_node_names(posterior.tree_at(values))) {
  if (!posterior.root_date(values)) fail("the tips have no dates");
  const TimeTree& times = JointModel::of(posterior).time_tree.value();
  const double present = times.present().value();
  for (const double height : times.by_node(values.list()[0].values)) {
    dates.push_back(present - height);
    intervals.push_back({dates.back(), dates.back()});
  }
  for (std::size_t i = 0; i < heights.size(); ++i) {
    intervals[times.internal_nodes()[i]] = {present - heights[i].high, present - heights[i].low};
  }
}

std::string NodeDates::note(int node) const {
  const auto [low, high] = intervals[node];
  return (tree.is_tip(node) ? "" : fmt::format("node={},", tree.labels()[node])) +
         fmt::format("date={}", dates[node]) +
         (std::isfinite(low) && low < high ? fmt::format(",date_95%_CI={{{},{}}}", low, high) : "");
}

std::vector<Interval> height_intervals(const Fit& fitted) {
  const Parameter& heights = fitted.parameters.list()[0];
  const Parameter* errors =
      fitted.standard_errors ? fitted.standard_errors->find(heights.name) : nullptr;
  std::vector<Interval> intervals(heights.values.size());
  for (std::size_t i = 0; errors && i < intervals.size(); ++i) {
    const double margin = 1.96 * errors->values[i];
    if (std::isfinite(margin))
      intervals[i] = {std::max(heights.values[i] - margin, 0.0), heights.values[i] + margin};
  }
  return intervals;
}

std::vector<Interval> height_intervals(const Sample& sampled) {
  const Parameter& heights = means_of(sampled).list()[0];
  std::vector<Interval> intervals(heights.values.size());
  for (std::size_t i = 0; i < intervals.size(); ++i) {
    if (sampled.posterior.parameters().list()[0].is_fixed(i)) continue;
    const Summary& summary = sampled.summaries.at(heights.name)[i];
    intervals[i] = {summary.q025, summary.q975};
  }
  return intervals;
}

}  // namespace felsen::report
