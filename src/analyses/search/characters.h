// The data as parsimony sees them, with the clades that a tree must have.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "felsen/partitions.h"
#include "src/kernels/fitch.h"
#include "src/phylo/unrooted_tree.h"

namespace felsen {

/// Each clade of a constraint is one more character, whose changes outweigh all others. So a move
/// keeps the constraints just if it adds no such change.
inline constexpr double kConstraintWeight = 1e10;

/// Characters of about one weight share a word, and take their mean.
class Characters {
 public:
  /// The tips of each constraint must be among the taxa. Given a `guide`, a change weighs less the
  /// more often its site changes there, as it does in the likelihood.
  Characters(std::span<const Partition> partitions, std::span<const Tree> constraints,
             const UnrootedTree* guide = nullptr);

  int taxon_count() const { return taxa_; }
  kernels::FitchShape shape() const {
    return {states_, weights_.size() / kernels::kWordsPerGroup, weights_.data()};
  }
  /// The words of one node's sets.
  std::size_t size() const { return weights_.size() * states_; }
  const std::uint64_t* of_tip(int taxon) const { return &tips_[taxon * size()]; }
  /// The changes that the constraints take on a tree that keeps them.
  std::size_t clade_count() const { return clades_; }

 private:
  /// Takes from a character all states but these.
  void restrict(int taxon, std::size_t character, std::uint64_t states);

  int taxa_;
  std::size_t states_ = 2;
  std::size_t clades_ = 0;
  std::vector<double> weights_;
  std::vector<std::uint64_t> tips_;
};

}  // namespace felsen
