// Any tree, as one in which every internal node has two children.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace felsen::kernels {

/// In place of a branch: a node that only joins children of a polytomy, or the root.
inline constexpr std::int32_t kNoBranch = -1;
inline constexpr std::int32_t kRootBranch = -2;
/// In place of a taxon: the tip without data that pairs with an only child.
inline constexpr std::int32_t kNoTaxon = -1;

struct BinaryNode {
  std::int32_t branch;
  /// Negative at a tip.
  std::int32_t left = -1;
  std::int32_t right = -1;
  /// In the topology, and negative for a node that was added.
  std::int32_t number = kNoTaxon;

  bool is_tip() const { return left < 0; }
  std::int32_t taxon() const { return is_tip() ? number : kNoTaxon; }
};

/// The nodes in post-order, the larger child first, so that few results wait at any time.
///
/// `rows` has three numbers per branch, in post-order: the branch, its child and its parent. Nodes
/// below `taxa` are tips. Rows of -1 may follow. Throws `InputError` unless this is one tree of
/// all the taxa.
std::vector<BinaryNode> binary_tree(std::span<const std::int64_t> rows, std::size_t taxa);

}  // namespace felsen::kernels
