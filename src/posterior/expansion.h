// Each partition's likelihood to second order in the lengths of the unrooted tree, as MCMCTree
// takes it.
#pragma once

#include <vector>

#include "src/posterior/posterior.h"

namespace felsen {

/// The branches are in pre-order. The root's first child is taken away if it is internal, else its
/// second, and that node's children come first. Throws `InputError` unless `rooted` is a rooted
/// binary tree of three tips or more.
Tree derooted(const Tree& rooted);

struct Expansion {
  /// With the lengths that are best for this partition alone, at the fitted model.
  Tree tree;
  std::vector<double> gradient;
  /// By rows.
  std::vector<double> score_products;
};

std::vector<Expansion> expand_partitions(const Posterior& fitted);

}  // namespace felsen
