// The HTML page of a dating.
#include "felsen/report.h"
#include "src/report/figures.h"
#include "src/report/page_parts.h"
#include "src/support/strings.h"

namespace felsen {

using report::figure;
using report::Row;

std::string to_html(const Dating& dating, std::string_view title) {
  const JointModel& model = JointModel::of(dating.posterior);
  std::string outcome = "Estimates of time are medians, with the heights integrated out.";
  if (!dating.outliers.empty())
    outcome += " The sequences contradict the dates of " + join(dating.outliers) +
               ", which are set aside.";
  report::Page page = report::start_page(title, model, outcome, dating.notes);
  const Interval root = dating.date_intervals.back();
  report::add_estimates(
      page, model,
      {{"parameter", "estimate", "2.5%", "97.5%"},
       {"root_date", figure(dating.dates.back(), 6), figure(root.low, 6), figure(root.high, 6)}},
      [&](std::size_t position, std::size_t entry) {
        const Parameter& own = model.parameters.list()[position];
        const auto found = dating.intervals.find(own.name);
        const Interval limits = found == dating.intervals.end() ? Interval() : found->second[entry];
        return Row{figure(own.values[entry]), figure(limits.low), figure(limits.high)};
      });
  if (!dating.draws.empty()) page.add_heading("Densities");
  for (const auto& [label, draws] : dating.draws) {
    if (!label.ends_with(']')) page.add_figure(report::density_figure(label, draws));
  }
  report::add_population(page, model, model.heights().values.back(),
                         dating.draws.empty() ? 1 : dating.draws.begin()->second.size(),
                         [&](std::size_t draw) {
                           Parameters values = model.parameters;
                           for (const auto& [label, draws] : dating.draws) {
                             if (label == "root_date") continue;
                             const auto [position, entry, count] = values.select(label);
                             values.list()[position].values[entry] = draws[draw];
                           }
                           return values;
                         });
  report::add_root_to_tip(page, model, dating.root_to_tip, dating.dated_tips, dating.outliers);
  report::add_tree(page, model, model.parameters, dating.intervals.at(model.heights().name),
                   "Bars cover the central 95% of each node's dates.");
  return page.html();
}

}  // namespace felsen
