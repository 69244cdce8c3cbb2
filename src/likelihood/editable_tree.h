// A tree whose edits can be undone, and which knows the nodes that they touch.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "felsen/tree.h"

namespace felsen {

/// felsen/incremental.h says what the edits do.
class EditableTree {
 public:
  /// As for a `Tree`, but they are not checked.
  EditableTree(const std::vector<int>& parents, const std::vector<double>& lengths);

  int root() const { return static_cast<int>(nodes_.size()) - 1; }
  int parent(int node) const { return branch(node).parent; }
  double length(int node) const { return branch(node).length; }
  std::span<const int> children(int node) const;
  Tree tree(std::vector<std::string> labels) const;

  bool can_swap(int a, int b) const;
  /// Why the move is not allowed. It is empty if it is.
  std::string obstacle_to_regraft(int subtree, int onto) const;
  /// Throws an `InputError` that says so.
  void require_regraft(int subtree, int onto, double share) const;
  /// For a regraft that is allowed: the branch that `onto` is part of once `subtree` is pruned.
  int after_pruning(int subtree, int onto) const;

  void set_length(int node, double length);
  void swap_subtrees(int a, int b);
  void regraft(int subtree, int onto, double share);

  /// The nodes whose children or length have changed since the last call.
  std::vector<int> take_edited() { return std::exchange(edited_, {}); }

  /// A count that grows with the edits, and that `accept` sets to zero.
  std::size_t edit_count() const { return undo_.size(); }
  /// Takes back the edits since that count.
  void undo_to(std::size_t count);
  void accept() { undo_.clear(); }

 private:
  struct Node {
    int parent = -1;
    double length = 0;
    std::vector<int> children;
  };

  struct Undo {
    int node;
    Node before;
    bool is_edited;
  };

  /// What pruning a subtree does. The joint is the internal node that moves with it: its parent or,
  /// since the root must stay, the child of the root that this stands in for. The heir is the node
  /// to whose branch the joint's is added.
  struct Cut {
    int joint;
    int heir;
  };

  bool is_branch(int node) const { return node >= 0 && node < root(); }
  const Node& branch(int node) const;
  bool holds(int ancestor, int node) const;
  Cut cut_above(int subtree) const;

  /// The node, to be changed. `is_edited` says whether more changes than its parent.
  Node& edit(int node, bool is_edited = true);
  void replace_child(int parent, int child, int other);
  void take_out(const Cut& cut, int subtree);

  std::vector<Node> nodes_;
  std::vector<Undo> undo_;
  std::vector<int> edited_;
};

}  // namespace felsen
