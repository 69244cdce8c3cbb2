#include "src/likelihood/topology.h"

#include "felsen/ad.h"
#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {

TaxonNumbers::TaxonNumbers(const std::vector<std::string>& taxa) {
  for (const std::string& name : taxa) numbers_.emplace(name, numbers_.size());
}

std::vector<std::int64_t> TaxonNumbers::numbers_of(const Tree& tree) const {
  std::vector<std::int64_t> numbers(tree.root() + 1);
  std::int64_t next_internal = std::ssize(numbers_);
  std::size_t tips = 0;
  for (const int node : tree.postorder()) {
    if (!tree.is_tip(node)) {
      numbers[node] = next_internal++;
      continue;
    }
    const auto taxon = numbers_.find(tree.labels()[node]);
    if (taxon == numbers_.end()) {
      fail("the tip {} is not one of the taxa", shown(tree.labels()[node]));
    }
    numbers[node] = taxon->second;
    ++tips;
  }
  if (tips != numbers_.size()) fail("the tree has {} of the {} taxa", tips, numbers_.size());
  return numbers;
}

std::vector<std::int64_t> TaxonNumbers::edges_of(const Tree& tree) const {
  const std::vector<std::int64_t> numbers = numbers_of(tree);
  std::vector<std::int64_t> edges;
  edges.reserve(3 * numbers.size());
  for (const int node : tree.postorder()) {
    for (const int child : tree.children(node)) {
      edges.insert(edges.end(), {child, numbers[child], numbers[node]});
    }
  }
  return edges;
}

ad::Value with_marks(const ad::Value& edges, const std::vector<int>& marks) {
  if (marks.empty()) return edges;
  std::vector<std::int64_t> column(marks.begin(), marks.end());
  column.resize(edges.shape()[0]);
  return ad::concat_along({edges, ad::indices(column, {std::ssize(column), 1})}, 1);
}

MarkedEdges::MarkedEdges(const ad::Value& topology) : edges(topology) {
  if (topology.shape()[1] == 3) return;
  edges = slice(topology, 0, 3, 1);
  marks = gather_along(topology, 3, 1);
}

}  // namespace felsen
