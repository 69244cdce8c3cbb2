#include "src/kernels/binary_tree.h"

#include <algorithm>
#include <utility>

#include "src/support/fail.h"

namespace felsen::kernels {
namespace {

class Builder {
 public:
  std::int32_t tip(std::int32_t branch, std::int32_t taxon) {
    return add({branch, -1, -1, taxon}, 1);
  }

  /// Joins neighbours in rounds: a balanced tree has far fewer classes than a chain.
  std::int32_t join_all(std::int32_t branch, std::int64_t number,
                        std::vector<std::int32_t>& children) {
    if (children.size() == 1) children.push_back(tip(kNoBranch, kNoTaxon));
    while (children.size() > 2) {
      for (std::size_t i = 0; i < children.size(); i += 2) {
        const bool has_pair = i + 1 < children.size();
        children[i / 2] = has_pair ? join(kNoBranch, children[i], children[i + 1]) : children[i];
      }
      children.resize((children.size() + 1) / 2);
    }
    const std::int32_t top = join(branch, children[0], children[1]);
    nodes_[top].number = static_cast<std::int32_t>(number);
    return top;
  }

  /// The last node is the root, and each one's place follows from the sizes of the subtrees.
  std::vector<BinaryNode> in_postorder() const {
    std::vector<BinaryNode> ordered(nodes_.size());
    std::vector<std::int32_t> place(nodes_.size(), static_cast<std::int32_t>(nodes_.size()) - 1);
    for (std::size_t i = nodes_.size(); i-- > 0;) {
      BinaryNode node = nodes_[i];
      if (!node.is_tip()) {
        place[node.right] = place[i] - 1;
        place[node.left] = place[node.right] - sizes_[node.right];
        node.left = place[node.left];
        node.right = place[node.right];
      }
      ordered[place[i]] = node;
    }
    return ordered;
  }

 private:
  std::int32_t add(const BinaryNode& node, std::int32_t size) {
    nodes_.push_back(node);
    sizes_.push_back(size);
    return static_cast<std::int32_t>(nodes_.size()) - 1;
  }

  std::int32_t join(std::int32_t branch, std::int32_t a, std::int32_t b) {
    if (sizes_[a] < sizes_[b]) std::swap(a, b);
    return add({branch, a, b}, sizes_[a] + sizes_[b] + 1);
  }

  std::vector<BinaryNode> nodes_;
  std::vector<std::int32_t> sizes_;
};

}  // namespace

std::vector<BinaryNode> binary_tree(std::span<const std::int64_t> rows, std::size_t taxa) {
  const auto capacity = std::ssize(rows) / 3;
  const auto tips = static_cast<std::int64_t>(taxa);
  Builder builder;
  std::vector<std::vector<std::int32_t>> waiting(capacity + 1);
  std::vector<bool> has_parent(capacity + 1);
  std::int64_t tips_seen = 0;
  std::int64_t open_nodes = 0;
  std::int64_t root = 0;
  for (std::int64_t i = 0; i < capacity && rows[3 * i] >= 0; ++i) {
    const auto [branch, child, parent] = std::tuple(rows[3 * i], rows[3 * i + 1], rows[3 * i + 2]);
    if (branch >= capacity || child < 0 || child > capacity || parent < tips || parent > capacity ||
        child == parent || has_parent[child] || has_parent[parent] ||
        (child >= tips && waiting[child].empty())) {
      fail("row {} of the topology, ({}, {}, {}), does not continue a post-order", i, branch, child,
           parent);
    }
    has_parent[child] = true;
    (child < tips ? tips_seen : open_nodes) += child < tips ? 1 : -1;
    if (waiting[parent].empty()) ++open_nodes;
    const auto above = static_cast<std::int32_t>(branch);
    waiting[parent].push_back(child < tips ? builder.tip(above, static_cast<std::int32_t>(child))
                                           : builder.join_all(above, child, waiting[child]));
    root = parent;
  }
  if (tips_seen != tips || open_nodes != 1) fail("the topology is not one tree of {} taxa", taxa);
  builder.join_all(kRootBranch, root, waiting[root]);
  return builder.in_postorder();
}

}  // namespace felsen::kernels
