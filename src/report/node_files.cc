// Files that tell of each node, by its name.
#include <fmt/format.h>

#include <chrono>
#include <cmath>
#include <nlohmann/json.hpp>

#include "felsen/report.h"
#include "src/analyses/posterior/joint_model.h"
#include "src/io/table.h"
#include "src/report/node_dates.h"
#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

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

std::string name_and_parent(const Tree& named, int node) {
  return quoted_cell(named.labels()[node]) + "\t" +
         (node < named.root() ? named.labels()[named.parents()[node]] : "");
}

/// `kinds` has those of the tips whose dates were not simply given.
std::string table_of(const report::NodeDates& nodes,
                     const std::map<std::string, std::string>& kinds = {}) {
  std::string text = "name\tparent\tdate\tlow\thigh\tday\tkind\n";
  for (const int node : nodes.tree.preorder()) {
    const auto kind = kinds.find(nodes.tree.labels()[node]);
    const auto [low, high] = nodes.intervals[node];
    text += fmt::format("{}\t{}\t{}\t{}\t{}\t{}\n", name_and_parent(nodes.tree, node),
                        nodes.dates[node], limit_text(low), limit_text(high),
                        calendar_day(nodes.dates[node]),
                        kind != kinds.end()       ? kind->second
                        : nodes.tree.is_tip(node) ? "given"
                                                  : "inner");
  }
  return text;
}

void require_own(const Tree& tree, const Ancestors& ancestors) {
  if (std::ssize(ancestors.mutations) != tree.root() ||
      std::ssize(ancestors.sequences) != tree.root() + 1) {
    fail("the ancestors are those of another tree");
  }
}

std::vector<std::string> mutations_above(int node, const Ancestors& ancestors) {
  std::vector<std::string> words;
  if (node == std::ssize(ancestors.mutations)) return words;
  for (const auto& [column, from, to] : ancestors.mutations[node]) {
    words.push_back(fmt::format("{}{}{}", from, column, to));
  }
  return words;
}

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
  std::map<std::string, std::string> kinds;
  for (const auto& [name, date] : dating.tip_dates) kinds[name] = "estimated";
  for (const std::string& name : dating.outliers) kinds[name] = "outlier";
  return table_of(report::NodeDates(dating), kinds);
}

std::string dates_table(const Fit& fitted) { return table_of(report::NodeDates(fitted)); }
std::string dates_table(const Sample& sampled) { return table_of(report::NodeDates(sampled)); }

std::string augur_node_data(const Dating& dating, const Ancestors& ancestors) {
  if (!ancestors.mutations.empty()) require_own(dating.tree, ancestors);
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
    if (!ancestors.mutations.empty()) own["muts"] = mutations_above(node, ancestors);
  }
  return nlohmann::json{{"clock", {{"rate", rate}}}, {"nodes", std::move(nodes)}}.dump(1) + "\n";
}

std::string ancestors_fasta(const Tree& tree, const Ancestors& ancestors) {
  require_own(tree, ancestors);
  const Tree named = with_node_names(tree);
  Alignment inner;
  for (const int node : named.preorder()) {
    if (!named.is_tip(node))
      inner.sequences.push_back({named.labels()[node], ancestors.sequences[node]});
  }
  return to_fasta(inner);
}

std::string mutations_table(const Tree& tree, const Ancestors& ancestors) {
  require_own(tree, ancestors);
  const Tree named = with_node_names(tree);
  std::string text = "name\tparent\tmutations\n";
  for (const int node : named.preorder()) {
    text +=
        name_and_parent(named, node) + "\t" + join(mutations_above(node, ancestors), ",") + "\n";
  }
  return text;
}

}  // namespace felsen
