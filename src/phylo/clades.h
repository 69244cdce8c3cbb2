// The tips below each node of a tree.
#pragma once

#include <vector>

#include "felsen/tree.h"

namespace felsen {

/// A range of the tree's tips in post-order.
struct Clade {
  int first = 0;
  int end = 0;

  int size() const { return end - first; }
  bool contains(int tip) const { return tip >= first && tip < end; }
  /// Of the unrooted tree of so many tips. A branch tells something if that is two or more.
  int smaller_side(int tips) const { return size() < tips - size() ? size() : tips - size(); }
};

/// For each node.
std::vector<Clade> clades_of(const Tree& tree);
/// Those tips' names.
std::vector<std::string> tips_in_postorder(const Tree& tree);

}  // namespace felsen
