#include "src/likelihood/editable_tree.h"

#include <algorithm>
#include <cmath>

#include "src/support/fail.h"

namespace felsen {

EditableTree::EditableTree(const std::vector<int>& parents, const std::vector<double>& lengths)
    : nodes_(parents.size() + 1) {
  for (int node = 0; node < root(); ++node) {
    nodes_[node].parent = parents[node];
    nodes_[node].length = lengths[node];
    nodes_[parents[node]].children.push_back(node);
  }
}

const EditableTree::Node& EditableTree::branch(int node) const {
  if (!is_branch(node)) {
    fail("there is no branch {}: they are numbered from 0 to {}", node, root() - 1);
  }
  return nodes_[node];
}

std::span<const int> EditableTree::children(int node) const {
  return (node == root() ? nodes_.back() : branch(node)).children;
}

Tree EditableTree::tree(std::vector<std::string> labels) const {
  std::vector<int> parents;
  std::vector<double> lengths;
  for (int node = 0; node < root(); ++node) {
    parents.push_back(nodes_[node].parent);
    lengths.push_back(nodes_[node].length);
  }
  return {std::move(parents), std::move(lengths), std::move(labels)};
}

bool EditableTree::holds(int ancestor, int node) const {
  while (node >= 0 && node != ancestor) node = nodes_[node].parent;
  return node == ancestor;
}

EditableTree::Node& EditableTree::edit(int node, bool is_edited) {
  undo_.push_back({node, nodes_[node], is_edited});
  if (is_edited) edited_.push_back(node);
  return nodes_[node];
}

void EditableTree::undo_to(std::size_t count) {
  for (; undo_.size() > count; undo_.pop_back()) {
    Undo& last = undo_.back();
    nodes_[last.node] = std::move(last.before);
    if (last.is_edited) edited_.push_back(last.node);
  }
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

bool EditableTree::can_swap(int a, int b) const {
  return is_branch(a) && is_branch(b) && (a == b || !(holds(a, b) || holds(b, a)));
}

void EditableTree::swap_subtrees(int a, int b) {
  const int above_a = parent(a);
  const int above_b = parent(b);
  if (above_a == above_b) return;
  if (!can_swap(a, b)) fail("{} and {} cannot be swapped: one holds the other", a, b);
  replace_child(above_a, a, b);
  replace_child(above_b, b, a);
}

EditableTree::Cut EditableTree::cut_above(int subtree) const {
  const int above = parent(subtree);
  std::vector<int> others = nodes_[above].children;
  std::erase(others, subtree);
  if (above != root()) return {above, others[0]};
  if (nodes_[others[0]].children.empty()) std::ranges::reverse(others);
  return {others[0], others.size() == 2 ? others[1] : subtree};
}

std::string EditableTree::obstacle_to_regraft(int subtree, int onto) const {
  if (!is_branch(subtree) || !is_branch(onto)) return "there is no such branch";
  if (holds(subtree, onto)) {
    return fmt::format("{} cannot be regrafted onto {}, which it holds", subtree, onto);
  }
  const int above = parent(subtree);
  const std::size_t family = nodes_[above].children.size();
  if (family != 2 && (above != root() || family != 3)) {
    return fmt::format("{} cannot be pruned: its parent has {} children", subtree, family);
  }
  const auto [joint, heir] = cut_above(subtree);
  if (nodes_[joint].children.empty() || (heir == subtree && onto == joint)) {
    return fmt::format("{} cannot be regrafted onto {}: it is there already", subtree, onto);
  }
  return {};
}

void EditableTree::require_regraft(int subtree, int onto, double share) const {
  branch(subtree);
  branch(onto);
  if (!(share >= 0 && share <= 1)) fail("share must be from 0 to 1, and is {}", share);
  if (const std::string obstacle = obstacle_to_regraft(subtree, onto); !obstacle.empty())
    throw InputError(obstacle);
}

int EditableTree::after_pruning(int subtree, int onto) const {
  const auto [joint, heir] = cut_above(subtree);
  return onto == joint ? heir : onto;
}

/// Leaves the joint and `subtree` without a place.
void EditableTree::take_out(const Cut& cut, int subtree) {
  const auto [joint, heir] = cut;
  edit(heir).length += nodes_[joint].length;
  if (joint == parent(subtree)) {
    replace_child(parent(joint), joint, heir);
    return;
  }
  edit(root()).children = nodes_[joint].children;
  for (const int child : nodes_[joint].children) edit(child, false).parent = root();
  if (heir != subtree) nodes_.back().children.push_back(heir);
}

void EditableTree::regraft(int subtree, int onto, double share) {
  require_regraft(subtree, onto, share);
  onto = after_pruning(subtree, onto);
  const Cut cut = cut_above(subtree);
  take_out(cut, subtree);

  const double whole = nodes_[onto].length;
  replace_child(parent(onto), onto, cut.joint);
  Node& middle = edit(cut.joint);
  middle.length = whole * (1 - share);
  middle.children = {onto, subtree};
  edit(onto).length = whole * share;
  for (const int child : {onto, subtree}) edit(child, false).parent = cut.joint;
}

}  // namespace felsen
