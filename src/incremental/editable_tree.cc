#include "src/incremental/editable_tree.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "src/support/fail.h"

namespace felsen {

EditableTree::EditableTree(const Tree& tree) : labels_(tree.labels()), is_marked_(tree.root() + 1) {
  require_lengths(tree);
  for (int node = 0; node <= tree.root(); ++node) {
    const bool is_root = node == tree.root();
    const std::span<const int> children = tree.children(node);
    nodes_.push_back({is_root ? -1 : tree.parents()[node],
                      is_root ? 0 : tree.lengths()[node],
                      {children.begin(), children.end()}});
    // A support value does not follow its clade through the edits.
    if (!children.empty()) labels_[node].clear();
  }
}

const EditableTree::Node& EditableTree::branch(int node) const {
  if (node < 0 || node >= root()) {
    fail("there is no branch {}: they are numbered from 0 to {}", node, root() - 1);
  }
  return nodes_[node];
}

std::span<const int> EditableTree::children(int node) const {
  return (node == root() ? nodes_.back() : branch(node)).children;
}

Tree EditableTree::tree() const {
  std::vector<int> parents;
  std::vector<double> lengths;
  for (int node = 0; node < root(); ++node) {
    parents.push_back(nodes_[node].parent);
    lengths.push_back(nodes_[node].length);
  }
  return {std::move(parents), std::move(lengths), labels_};
}

bool EditableTree::holds(int ancestor, int node) const {
  while (node >= 0 && node != ancestor) node = nodes_[node].parent;
  return node == ancestor;
}

EditableTree::Node& EditableTree::edit(int node, bool is_affected) {
  undo_.emplace_back(node, nodes_[node]);
  if (is_affected) edited_.push_back(node);
  return nodes_[node];
}

void EditableTree::replace_child(int parent, int child, int other) {
  std::ranges::replace(edit(parent).children, child, other);
  edit(other, false).parent = parent;
}

void EditableTree::set_length(int node, double length) {
  branch(node);
  if (!(length >= 0 && std::isfinite(length))) {
    fail("the length of branch {} must be finite and not negative, and is {}", node, length);
  }
  edit(node).length = length;
}

void EditableTree::swap_subtrees(int a, int b) {
  const int above_a = parent(a);
  const int above_b = parent(b);
  if (above_a == above_b) return;
  if (holds(a, b) || holds(b, a)) fail("{} and {} cannot be swapped: one holds the other", a, b);
  replace_child(above_a, a, b);
  replace_child(above_b, b, a);
}

/// Takes an internal node out of the tree, and leaves `subtree` without a place. That node is the
/// subtree's parent or, since the root must stay, the child of the root that it stands in for.
/// If the branch above `onto` becomes part of another, so does `onto`.
int EditableTree::free_joint(int subtree, int& onto) {
  const int above = parent(subtree);
  std::vector<int> others = nodes_[above].children;
  std::erase(others, subtree);
  if (others.size() != 1 && (above != root() || others.size() != 2)) {
    fail("{} cannot be pruned: its parent has {} children", subtree, others.size() + 1);
  }
  if (above != root()) {
    edit(others[0]).length += nodes_[above].length;
    replace_child(parent(above), above, others[0]);
    if (onto == above) onto = others[0];
    return above;
  }
  if (nodes_[others[0]].children.empty()) std::ranges::reverse(others);
  const int joint = others[0];
  if (nodes_[joint].children.empty() || (others.size() == 1 && onto == joint)) {
    fail("{} cannot be regrafted onto {}: it is there already", subtree, onto);
  }
  const int heir = others.size() == 2 ? others[1] : subtree;
  edit(heir).length += nodes_[joint].length;
  if (onto == joint) onto = heir;
  edit(root()).children = nodes_[joint].children;
  for (const int child : nodes_[joint].children) edit(child, false).parent = root();
  if (heir != subtree) nodes_.back().children.push_back(heir);
  return joint;
}

void EditableTree::regraft(int subtree, int onto, double share) {
  branch(subtree);
  branch(onto);
  if (!(share >= 0 && share <= 1)) fail("share must be from 0 to 1, and is {}", share);
  if (holds(subtree, onto)) fail("{} cannot be regrafted onto {}, which it holds", subtree, onto);
  const int joint = free_joint(subtree, onto);
  const double whole = nodes_[onto].length;
  replace_child(parent(onto), onto, joint);
  Node& middle = edit(joint);
  middle.length = whole * (1 - share);
  middle.children = {onto, subtree};
  edit(onto).length = whole * share;
  for (const int child : {onto, subtree}) edit(child, false).parent = joint;
}

template <class Test>
std::vector<int> EditableTree::from_below(const Test& is_wanted) const {
  std::vector<int> order = {root()};
  for (std::size_t i = 0; i < order.size(); ++i) {
    for (const int child : nodes_[order[i]].children) {
      if (is_wanted(child)) order.push_back(child);
    }
  }
  std::ranges::reverse(order);
  return order;
}

std::vector<int> EditableTree::all_from_below() const {
  return from_below([](int /*node*/) { return true; });
}

std::vector<int> EditableTree::take_affected() {
  if (edited_.empty()) return {};
  for (int node : edited_) {
    for (; node >= 0 && !is_marked_[node]; node = nodes_[node].parent) is_marked_[node] = true;
  }
  edited_.clear();
  std::vector<int> order = from_below([&](int node) -> bool { return is_marked_[node]; });
  for (const int node : order) is_marked_[node] = false;
  return order;
}

void EditableTree::reject() {
  for (auto& [node, before] : std::views::reverse(undo_)) nodes_[node] = std::move(before);
  undo_.clear();
  edited_.clear();
}

}  // namespace felsen
