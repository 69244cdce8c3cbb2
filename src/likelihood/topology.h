// A tree's shape, as the integers that pruning takes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "felsen/ad/value.h"
#include "felsen/tree.h"

namespace felsen {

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

/// Adds a column in which row `i` has the mark of branch `i`, unless there are no marks.
ad::Value with_marks(const ad::Value& edges, const std::vector<int>& marks);

/// The inverse.
struct MarkedEdges {
  explicit MarkedEdges(const ad::Value& topology);

  ad::Value edges;
  /// Optional.
  ad::Value marks;
};

}  // namespace felsen
