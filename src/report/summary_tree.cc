// The tree that sums up an analysis, for FigTree.

#include <fmt/core.h>

#include <cmath>

#include "felsen/report.h"
#include "src/analyses/posterior/joint_model.h"
#include "src/io/tree_writer.h"
#include "src/report/node_dates.h"
#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

std::string nexus_of(const Tree& tree, bool is_rooted, std::span<const std::string> notes) {
  return nexus_trees_start(tree) + nexus_tree_line("summary", tree, is_rooted, notes) +
         std::string(kNexusTreesEnd);
}

std::string nexus_of(const report::NodeDates& nodes) {
  const double present = std::ranges::max(nodes.dates);
  std::vector<std::string> notes;
  for (int node = 0; node <= nodes.tree.root(); ++node) {
    const auto [low, high] = nodes.intervals[node];
    notes.push_back(nodes.note(node));
    if (!std::isfinite(low) || low == high) continue;
    notes.back() += fmt::format(",height_95%_CI={{{},{}}}", present - high, present - low);
  }
  return nexus_of(nodes.tree, true, notes);
}

}  // namespace

std::string summary_tree(const Fit& fitted) { return nexus_of(report::NodeDates(fitted)); }
std::string summary_tree(const Dating& dating) { return nexus_of(report::NodeDates(dating)); }

std::string summary_tree(const Sample& sampled) {
  if (!sampled.means) fail("the sample has no summaries: nothing was drawn, or it is not finished");
  const JointModel& model = JointModel::of(sampled.posterior);
  const Tree& tree = model.tree;
  const std::optional<std::size_t> branch_rates = model.table.first_with(Role::kBranchRates);

  std::optional<report::NodeDates> dates;
  if (model.root_date(*sampled.means)) dates.emplace(sampled);

  std::vector<std::string> notes;
  for (int node = 0; node <= tree.root(); ++node) {
    std::vector<std::string> own;
    const auto note = [&](std::string_view key, std::size_t position, std::size_t entry) {
      const Parameter& parameter = model.parameters.list()[position];
      if (parameter.is_fixed(entry)) return;
      const Summary& summary = sampled.summaries.at(parameter.name)[entry];
      own.push_back(fmt::format("{0}={1},{0}_95%_CI={{{2},{3}}}", key, summary.mean, summary.q025,
                                summary.q975));
    };
    if (model.time_tree && !tree.is_tip(node)) note("height", 0, model.time_tree->place_of(node));
    if (node != tree.root() && !model.time_tree) note("length", 0, node);
    if (node != tree.root() && branch_rates) note("branch_rate", *branch_rates, node);
    if (dates) own.push_back(dates->note(node));
    notes.push_back(join(own, ","));
  }
  return nexus_of(model.tree_at(*sampled.means), model.time_tree.has_value(), notes);
}

}  // namespace felsen
