// A tree whose edits can be undone, and which knows the nodes that they affect.
#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "felsen/tree.h"

namespace felsen {

/// felsen/incremental.h says what the edits do.
class EditableTree {
 public:
  explicit EditableTree(const Tree& tree);

  int root() const { return static_cast<int>(nodes_.size()) - 1; }
  int parent(int node) const { return branch(node).parent; }
  double length(int node) const { return branch(node).length; }
  std::span<const int> children(int node) const;
  Tree tree() const;

  void set_length(int node, double length);
  void swap_subtrees(int a, int b);
  void regraft(int subtree, int onto, double share);

  /// The nodes that were edited since the last call, and their ancestors, each after its children.
  std::vector<int> take_affected();
  /// Every node, in such an order.
  std::vector<int> all_from_below() const;

  void accept() { undo_.clear(); }
  void reject();

 private:
  struct Node {
    int parent;
    double length;
    std::vector<int> children;
  };

  const Node& branch(int node) const;
  bool holds(int ancestor, int node) const;
  /// The node, to be changed. `is_affected` says whether its message changes with it.
  Node& edit(int node, bool is_affected = true);
  void replace_child(int parent, int child, int other);
  int free_joint(int subtree, int& onto);
  template <class Test>
  std::vector<int> from_below(const Test& is_wanted) const;

  std::vector<Node> nodes_;
  std::vector<std::string> labels_;
  std::vector<std::pair<int, Node>> undo_;
  std::vector<int> edited_;
  /// All false between calls.
  std::vector<bool> is_marked_;
};

}  // namespace felsen
