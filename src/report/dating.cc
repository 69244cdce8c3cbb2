// The page and the files of a dating.
#include <fmt/format.h>

#include <chrono>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "felsen/report.h"
#include "src/io/table.h"
#include "src/io/tree_writer.h"
#include "src/report/figures.h"
#include "src/report/page_parts.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

using report::figure;
using report::Row;

/// Empty outside the years of four digits.
std::string calendar_day(double date) {
  using namespace std::chrono;  // NOLINT(google-build-using-namespace)
  if (!(date >= 1000 && date < 10'000)) return {};
  const year whole(static_cast<int>(date));
  const auto passed = static_cast<int>((date - std::floor(date)) * (whole.is_leap() ? 366 : 365));
  const year_month_day day(sys_days(whole / January / 1) + days(passed));
  return fmt::format("{}-{:02}-{:02}", static_cast<int>(day.year()),
                     static_cast<unsigned>(day.month()), static_cast<unsigned>(day.day()));
}

std::string limit_text(double x) { return std::isfinite(x) ? fmt::to_string(x) : "NA"; }

}  // namespace

Tree with_node_names(const Tree& tree) {
  const std::vector<std::string> tips = tree.tip_names();
  std::string stem = "NODE_";
  while (std::ranges::any_of(tips, [&](const std::string& tip) { return tip.starts_with(stem); }))
    stem += '_';
  std::vector<std::string> labels = tree.labels();
  for (int count = 0; const int node : tree.preorder()) {
    if (!tree.is_tip(node)) labels[node] = fmt::format("{}{:07}", stem, count++);
  }
  return {tree.parents(), tree.lengths(), std::move(labels), tree.name()};
}

std::string dates_table(const Dating& dating) {
  const Tree tree = with_node_names(dating.tree);
  const std::set<std::string> outliers(dating.outliers.begin(), dating.outliers.end());
  std::string text = "name\tdate\tlow\thigh\tday\tkind\n";
  for (const int node : tree.preorder()) {
    const std::string& name = tree.labels()[node];
    const char* kind = !tree.is_tip(node)                ? "inner"
                       : outliers.contains(name)         ? "outlier"
                       : dating.tip_dates.contains(name) ? "estimated"
                                                         : "given";
    const auto [low, high] = dating.date_intervals[node];
    text += fmt::format("{}\t{}\t{}\t{}\t{}\t{}\n", table_cell(name), dating.dates[node],
                        limit_text(low), limit_text(high), calendar_day(dating.dates[node]), kind);
  }
  return text;
}

std::string summary_tree(const Dating& dating) {
  const double present = std::ranges::max(dating.dates);
  std::vector<std::string> notes;
  for (int node = 0; node <= dating.tree.root(); ++node) {
    const auto [low, high] = dating.date_intervals[node];
    notes.push_back(fmt::format("date={}", dating.dates[node]));
    if (!std::isfinite(low) || low == high) continue;
    notes.back() += fmt::format(",date_95%_CI={{{},{}}},height_95%_CI={{{},{}}}", low, high,
                                present - high, present - low);
  }
  return nexus_trees_start(dating.tree) + nexus_tree_line("dated", dating.tree, true, notes) +
         std::string(kNexusTreesEnd);
}

std::string augur_node_data(const Dating& dating) {
  const Tree tree = with_node_names(dating.tree);
  const JointModel& model = JointModel::of(dating.posterior);
  const double rate =
      model.parameters.list()[model.table.first_with(Role::kClockRate).value()].values[0];
  nlohmann::json nodes;
  for (int node = 0; node <= tree.root(); ++node) {
    const double length = node < tree.root() ? rate * tree.lengths()[node] : 0;
    nlohmann::json& own = nodes[to_utf8(tree.labels()[node])] = {
        {"numdate", dating.dates[node]},
        {"branch_length", length},
        {"clock_length", length},
        {"mutation_length", node < tree.root() ? dating.substitutions[node] : 0}};
    const auto [low, high] = dating.date_intervals[node];
    if (std::isfinite(low)) own["num_date_confidence"] = {low, high};
    if (const std::string day = calendar_day(dating.dates[node]); !day.empty()) own["date"] = day;
  }
  return nlohmann::json{{"clock", {{"rate", rate}}}, {"nodes", std::move(nodes)}}.dump(1) + "\n";
}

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
  page.add_heading("Densities");
  for (const auto& [label, draws] : dating.draws) {
    if (!label.ends_with(']')) page.add_figure(report::density_figure(label, draws));
  }
  report::add_population(page, model, model.heights().values.back(),
                         dating.draws.empty() ? 1 : dating.draws.begin()->second.size(),
                         [&](std::size_t draw) {
                           Parameters values = model.parameters;
                           for (const auto& [label, draws] : dating.draws) {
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
