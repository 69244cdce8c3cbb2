#include "src/phylo/rooting.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "src/phylo/clades.h"
#include "src/phylo/lengths.h"
#include "src/support/fail.h"

namespace felsen {

Tree in_postorder(std::span<const int> parents, std::span<const double> lengths,
                  std::span<const std::string> labels, std::vector<int>& numbers) {
  std::vector<std::vector<int>> children(parents.size());
  std::vector<int> waiting;
  for (int node = 0; node < std::ssize(parents); ++node) {
    if (parents[node] >= 0) children[parents[node]].push_back(node);
  }
  for (int node = 0; node < std::ssize(parents); ++node) {
    if (parents[node] < 0 && !children[node].empty()) waiting.push_back(node);
  }
  std::vector<int> order;
  while (!waiting.empty()) {
    order.push_back(waiting.back());
    waiting.pop_back();
    std::ranges::copy(children[order.back()], std::back_inserter(waiting));
  }
  std::ranges::reverse(order);
  numbers.assign(parents.size(), -1);
  for (int number = 0; const int node : order) numbers[node] = number++;

  std::vector<int> own_parents;
  std::vector<double> own_lengths;
  std::vector<std::string> own_labels;
  for (const int node : order | std::views::take(order.size() - 1)) {
    own_parents.push_back(numbers[parents[node]]);
    own_lengths.push_back(lengths[node]);
    own_labels.push_back(node < std::ssize(labels) ? labels[node] : "");
  }
  return {std::move(own_parents), std::move(own_lengths), std::move(own_labels)};
}

Tree rerooted(const Tree& tree, BranchPoint root) {
  const int top = tree.root() + 1;
  std::vector<int> parents = tree.parents();
  std::vector<double> lengths = tree.lengths();
  std::vector<int> marks = tree.marks();
  parents.resize(top + 1, -1);
  lengths.resize(top + 1);
  marks.resize(top + 1);

  // The branches on the way to the old root turn round.
  for (int below = root.node; below != tree.root();) {
    const int node = tree.parents()[below];
    parents[node] = below == root.node ? top : below;
    lengths[node] = tree.lengths()[below] * (below == root.node ? 1 - root.share : 1);
    marks[node] = tree.marks().empty() ? 0 : tree.marks()[below];
    below = node;
  }
  parents[root.node] = top;
  lengths[root.node] *= root.share;

  std::vector<int> counts(top + 1);
  for (int node = tree.root();
       node >= 0 && !tree.is_tip(node) && tree.children(node).size() == 1;) {
    parents[node] = -1;  // An old root with one child leads to no tip.
    node = tree.children(node)[0];
  }
  for (const int parent : parents) {
    if (parent >= 0) ++counts[parent];
  }
  for (int node = 0; node < top; ++node) {
    while (counts[node] != 1 && parents[node] >= 0 && counts[parents[node]] == 1) {
      const int lone = parents[node];
      lengths[node] += lengths[lone];
      parents[node] = std::exchange(parents[lone], -1);
    }
  }
  std::vector<std::string> labels(top);
  for (int node = 0; node < tree.root(); ++node) {
    if (tree.is_tip(node)) labels[node] = tree.labels()[node];
  }
  std::vector<int> numbers;
  const Tree moved = in_postorder(parents, lengths, labels, numbers);
  std::vector<int> own_marks(moved.branch_count());
  for (int node = 0; node < top; ++node) {
    if (numbers[node] >= 0) own_marks[numbers[node]] = marks[node];
  }
  return Tree(moved.parents(), moved.lengths(), moved.labels(), tree.name()).with_marks(own_marks);
}

BranchPoint midpoint(const Tree& tree) {
  // The tip that is farthest from the root ends a longest path, and the middle lies above it.
  const std::vector<double> depths = depths_of(tree, tree.lengths());
  std::vector<double> deepest = depths;
  std::vector<int> end(depths.size(), -1);
  double longest = 0;
  for (const int node : tree.postorder()) {
    if (tree.is_tip(node)) end[node] = node;
    if (node == tree.root()) break;
    const int parent = tree.parents()[node];
    if (end[parent] >= 0)
      longest = std::max(longest, deepest[parent] + deepest[node] - 2 * depths[parent]);
    if (end[parent] >= 0 && deepest[node] <= deepest[parent]) continue;
    deepest[parent] = deepest[node];
    end[parent] = end[node];
  }
  const double middle = deepest.back() - longest / 2;
  int node = end.back();
  while (tree.parents()[node] != tree.root() && depths[tree.parents()[node]] > middle)
    node = tree.parents()[node];
  const double length = tree.lengths()[node];
  return {node, length > 0 ? std::clamp((depths[node] - middle) / length, 0.0, 1.0) : 0.5};
}

BranchPoint beside(const Tree& tree, std::span<const int> tips) {
  const std::vector<Clade> clades = clades_of(tree);
  std::vector<int> inside(tree.root() + 1);
  for (const int tip : tips) inside[tip] = 1;
  const auto count = static_cast<int>(tips.size());
  const int others = clades.back().size() - count;
  if (others == 0) fail("the outgroup has all the tips");
  for (const int node : tree.postorder() | std::views::take(tree.root())) {
    const int size = clades[node].size();
    if ((inside[node] == count && size == count) || (inside[node] == 0 && size == others))
      return {node, 0.5};
    inside[tree.parents()[node]] += inside[node];
  }
  fail("the outgroup is no clade of the tree");
}

}  // namespace felsen
