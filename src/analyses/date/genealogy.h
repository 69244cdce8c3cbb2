// A binary tree in time, with the sequences reduced to a count of changes on each branch.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "felsen/fit.h"

namespace felsen {

/// The changes on a branch are a Poisson count over so many sites, which has the peak and the
/// curvature of its true likelihood.
struct Changes {
  double count = 0;
  double sites = 0;
  /// It goes with the branch of the unrooted tree. Those of one polytomy have the same.
  int name = 0;
};

/// Tips are their taxa's numbers, and the root is last. Both of its children have the changes of
/// the one unrooted branch that it lies on.
struct Genealogy {
  /// From a tree whose root has two children, and the models' values that it was fitted with.
  Genealogy(const Likelihood& likelihood, const Tree& tree, const Parameters& of_models);

  struct Node {
    int parent = -1;
    std::array<int, 2> children = {-1, -1};
    double height = 0;
    Changes changes;
  };

  int root() const { return static_cast<int>(nodes.size()) - 1; }
  int tips() const { return root() / 2 + 1; }
  int sibling(int node) const {
    const auto [a, b] = nodes[nodes[node].parent].children;
    return a + b - node;
  }
  double floor_of(int inner) const {
    const auto [a, b] = nodes[inner].children;
    return std::max(nodes[a].height, nodes[b].height);
  }
  /// Of the unrooted branch.
  double duration(int node) const {
    const Node& parent = nodes[nodes[node].parent];
    const double own = parent.height - nodes[node].height;
    return nodes[node].parent == root() ? own + parent.height - nodes[sibling(node)].height : own;
  }

  /// Two subtrees change places, with their changes.
  void exchange(int a, int b);
  /// Each before its parent.
  std::vector<int> inner_nodes() const;
  /// With durations as its lengths. `numbers` gets each node's number there.
  Tree tree(const std::vector<std::string>& taxa, std::vector<int>& numbers) const;

  /// The sets of inner nodes, of two or more, that no change parts. Branches above `held` nodes
  /// count as parting. It names the branches within each set alike.
  std::vector<std::vector<int>> find_polytomies(const std::vector<bool>& held);

  std::vector<Node> nodes;
};

}  // namespace felsen
