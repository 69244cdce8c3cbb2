#include "src/likelihood/topology.h"

#include <numbers>
#include <numeric>

#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

/// The children of a large polytomy are taken in a scattered order. In a long run of similar ones,
/// a state's partial could fall out of a double's range before the others brought it back.
std::size_t stride_through(std::size_t children) {
  constexpr std::size_t kFew = 8;
  if (children <= kFew) return 1;
  auto stride = static_cast<std::size_t>(static_cast<double>(children) / std::numbers::phi);
  while (std::gcd(stride, children) != 1) ++stride;
  return stride;
}

}  // namespace

TaxonNumbers::TaxonNumbers(const std::vector<std::string>& taxa) {
  for (const std::string& name : taxa) numbers_.emplace(name, numbers_.size());
}

std::vector<std::int64_t> TaxonNumbers::edges_of(const Tree& tree) const {
  std::vector<std::int64_t> number_of(tree.root() + 1);
  std::vector<std::int64_t> edges;
  edges.reserve(3 * number_of.size());
  std::int64_t next_internal = std::ssize(numbers_);
  std::size_t tips = 0;
  for (const int node : tree.postorder()) {
    const auto children = tree.children(node);
    if (children.empty()) {
      const auto taxon = numbers_.find(tree.labels()[node]);
      if (taxon == numbers_.end()) {
        fail("the tip {} is not one of the taxa", shown(tree.labels()[node]));
      }
      number_of[node] = taxon->second;
      ++tips;
      continue;
    }
    number_of[node] = next_internal++;
    const std::size_t stride = stride_through(children.size());
    for (std::size_t i = 0; i < children.size(); ++i) {
      const int child = children[i * stride % children.size()];
      edges.insert(edges.end(), {child, number_of[child], number_of[node]});
    }
  }
  if (tips != numbers_.size()) fail("the tree has {} of the {} taxa", tips, numbers_.size());
  return edges;
}

}  // namespace felsen
