#include "src/posterior/expansion.h"

#include <ranges>

#include "src/posterior/search.h"
#include "src/support/fail.h"

namespace felsen {

Tree derooted(const Tree& rooted) {
  for (int node = 0; node <= rooted.root(); ++node) {
    const std::size_t count = rooted.children(node).size();
    if ((count == 0 || count == 2) && rooted.branch_count() > 2) continue;
    fail("MCMCTree needs a rooted binary tree of three tips or more, and {} has {} children",
         node == rooted.root() ? "the root" : "a node", count);
  }
  const std::span<const int> sides = rooted.children(rooted.root());
  const int removed = sides[rooted.is_tip(sides[0]) ? 1 : 0];
  const int joined = sides[0] + sides[1] - removed;
  const int root = rooted.root() - 1;

  std::vector<int> parents;
  std::vector<double> lengths;
  std::vector<std::string> labels;
  std::vector<std::pair<int, int>> waiting = {{joined, root}};
  const auto add_children = [&](int node, int number) {
    for (const int child : std::views::reverse(rooted.children(node))) {
      waiting.emplace_back(child, number);
    }
  };
  add_children(removed, root);
  while (!waiting.empty()) {
    const auto [node, parent] = waiting.back();
    waiting.pop_back();
    add_children(node, static_cast<int>(parents.size()));
    parents.push_back(parent);
    lengths.push_back(rooted.lengths()[node] + (node == joined ? rooted.lengths()[removed] : 0));
    labels.push_back(rooted.is_tip(node) ? rooted.labels()[node] : "");
  }
  labels.emplace_back();
  return {std::move(parents), std::move(lengths), std::move(labels)};
}

std::vector<Expansion> expand_partitions(const Posterior& fitted) {
  const Parameters whole = fitted.likelihood_parameters(fitted.parameters);
  const Tree unrooted =
      derooted({fitted.tree.parents(), whole["branch_lengths"], fitted.tree.labels()});
  std::vector<Expansion> expansions;
  for (const Partition& partition : fitted.data.partitions()) {
    Posterior own(fitted.data.only(expansions.size()), unrooted, {});
    for (Parameter& parameter : own.parameters.list() | std::views::drop(1)) {
      parameter.values = whole[qualified_name(partition.name, parameter.name)];
      parameter.fixed.assign(parameter.values.size(), true);
    }
    for (double& length : own.parameters["branch_lengths"]) {
      if (!partition.name.empty()) {
        length *= whole[qualified_name(partition.name, "relative_rate")][0];
      }
    }
    find_mode(own);
    const Evaluation at =
        own.data.evaluate(own.topology, own.parameters, {.gradient = true, .score_products = true});
    expansions.push_back(
        {own.tree_at(own.parameters), at.gradient["branch_lengths"], at.score_products.entries});
  }
  return expansions;
}

}  // namespace felsen
