// The tree that sums up a sample, for FigTree.

#include <fmt/core.h>

#include "felsen/report.h"
#include "src/analyses/posterior/joint_model.h"
#include "src/io/tree_writer.h"
#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {

std::string summary_tree(const Sample& sampled) {
  if (!sampled.means) fail("the sample has no summaries: nothing was drawn, or it is not finished");
  const JointModel& model = JointModel::of(sampled.posterior);
  const Tree& tree = model.tree;
  const std::optional<std::size_t> branch_rates = model.table.first_with(Role::kBranchRates);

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
    notes.push_back(join(own, ","));
  }
  return nexus_trees_start(tree) +
         nexus_tree_line("summary", model.tree_at(*sampled.means), model.time_tree.has_value(),
                         notes) +
         std::string(kNexusTreesEnd);
}

}  // namespace felsen
