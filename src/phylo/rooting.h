// Moving a tree's root.
#pragma once

#include <span>
#include <vector>

#include "felsen/tree.h"

namespace felsen {

/// A point on the branch above a node.
struct BranchPoint {
  int node;
  /// Of the way up.
  double share;
};

/// With a root of two children there, and its nodes in post-order. Nodes that are left with one
/// child vanish, and inner nodes lose their labels.
Tree rerooted(const Tree& tree, BranchPoint root);

/// The middle of the longest path between tips.
BranchPoint midpoint(const Tree& tree);

/// The middle of the branch that parts these tips from the others. Throws `InputError` without one.
BranchPoint beside(const Tree& tree, std::span<const int> tips);

/// The tree of nodes in any order, of which the root has the parent -1, numbered in post-order.
/// `numbers` gets each one's new number.
Tree in_postorder(std::span<const int> parents, std::span<const double> lengths,
                  std::span<const std::string> labels, std::vector<int>& numbers);

}  // namespace felsen
