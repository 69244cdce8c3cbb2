// A tree's shape, as the integers that pruning takes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "felsen/tree.h"

namespace felsen {

/// The order in which to multiply in a node's children. Those of a large polytomy are scattered: in
/// a long run of similar ones, a state's partial could leave a double's range before the others
/// brought it back.
template <class Visit>
void for_each_scattered(std::span<const int> children, const Visit& visit) {
  constexpr std::size_t kFew = 8;
  const std::size_t count = children.size();
  if (count <= kFew) {
    std::ranges::for_each(children, visit);
    return;
  }
  auto stride = static_cast<std::size_t>(count / std::numbers::phi);
  while (std::gcd(stride, count) != 1) ++stride;
  for (std::size_t i = 0; i < count; ++i) visit(children[i * stride % count]);
}

class TaxonNumbers {
 public:
  /// The names must outlive this.
  explicit TaxonNumbers(const std::vector<std::string>& taxa);

  /// For each node. Tips have their taxon's number, and internal nodes follow in post-order.
  /// Throws unless the tips are the taxa.
  std::vector<std::int64_t> numbers_of(const Tree& tree) const;
  /// A branch, then those numbers of its child and its parent, for each branch in post-order.
  std::vector<std::int64_t> edges_of(const Tree& tree) const;

 private:
  std::unordered_map<std::string_view, std::int64_t> numbers_;
};

}  // namespace felsen
