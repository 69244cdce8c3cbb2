#include "src/job/summary_tree.h"

#include "src/io/tree_writer.h"
#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen::job {
namespace {

std::string interval_note(std::string_view name, const Summary& summary) {
  return fmt::format("{0}={1},{0}_95%_CI={{{2},{3}}}", name, summary.mean, summary.q025,
                     summary.q975);
}

}  // namespace

std::string summary_tree(const Posterior& posterior, const Draws& draws, const Parameters& means,
                         const std::vector<Summary>& summaries) {
  const Tree& tree = posterior.tree;
  std::vector<std::vector<std::string>> notes(tree.root() + 1);
  const auto note = [&](int node, std::string_view name, std::size_t position, std::size_t entry) {
    if (const auto column = draws.column_of(position, entry)) {
      notes[node].push_back(interval_note(name, summaries[*column]));
    }
  };
  for (int node = 0; node <= tree.root(); ++node) {
    if (posterior.time_tree && !tree.is_tip(node)) {
      note(node, "height", 0, posterior.time_tree->place_of(node));
    }
    if (node == tree.root()) break;
    if (!posterior.time_tree) note(node, "length", 0, node);
    if (means.find("branch_rates")) {
      note(node, "branch_rate", posterior.position_of("branch_rates"), node);
    }
  }
  std::vector<std::string> joined;
  for (const std::vector<std::string>& own : notes) joined.push_back(join(own, ","));
  return nexus_trees_start(tree) +
         nexus_tree_line("summary", posterior.tree_at(means), posterior.time_tree.has_value(),
                         joined) +
         std::string(kNexusTreesEnd);
}

}  // namespace felsen::job
