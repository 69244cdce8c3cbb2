// Which taxa a search moves about, and how the others are put back.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "felsen/search.h"

namespace felsen {

/// A taxon without data is left out. One that repeats another's is set aside, unless the constraint
/// names it, or fewer than three would remain.
class Taxa {
 public:
  /// Throws `InputError` if there are too few, or a name in the options matches none.
  Taxa(const std::vector<Partition>& partitions, const SearchOptions& options, const Warn& warn);

  /// Of the result's taxa, and of those that are moved.
  const std::vector<Partition>& all() const { return all_; }
  const std::vector<Partition>& moved() const { return moved_; }
  /// The constraint, if there is one, and then the start, if there is one, on the moved taxa.
  std::span<const Tree> start_constraints() const { return constraints_; }
  std::span<const Tree> constraints() const {
    return std::span(constraints_).first(has_constraint_ ? 1 : 0);
  }

  /// From a tree of the moved taxa: that of all, in which copies form a polytomy. Unless their
  /// branch is longer than `shortest`, they are no clade.
  Tree with_copies(const Tree& tree, double shortest) const;
  /// The same as a binary tree, with the outgroup first.
  Tree completed(const Tree& tree, const Warn& warn = {}) const;

 private:
  std::vector<Partition> all_;
  std::vector<Partition> moved_;
  /// For each of `all`: the moved taxon that stands for it, by its place there.
  std::vector<int> originals_;
  std::vector<Tree> constraints_;
  bool has_constraint_ = false;
  /// Places in `all`, with their copies.
  std::vector<int> outgroup_;
};

}  // namespace felsen
