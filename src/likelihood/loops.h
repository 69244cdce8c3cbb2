// Pruning, written in the differentiation framework: a while-loop over the post-order, whose
// registered gradient is one pass over the pre-order. This is the definition that the native
// kernels attach to, and are tested against.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "felsen/ad/value.h"
#include "felsen/alignment.h"

namespace felsen {

/// The operands of pruning, in their order.
struct PruningOperands {
  ad::Value topology;
  /// `[branch, category, from, to]`
  ad::Value transitions;
  /// `[category, state]`
  ad::Value root;
  /// Per pattern: its probability as an invariant site.
  ad::Value invariant;
  /// `[row, state]`: the partials that the patterns' codes stand for.
  ad::Value tips;

  ad::Values list() const { return {topology, transitions, root, invariant, tips}; }
  static PruningOperands from(const ad::Values& x) { return {x[0], x[1], x[2], x[3], x[4]}; }
};

/// The rows of a topology that are not padding.
ad::Value count_edges(const ad::Value& topology);

/// Moves a loop's state into names, so that each buffer has one handle and is updated in place.
template <std::size_t N>
std::array<ad::Value, N> take(ad::Values& state) {
  std::array<ad::Value, N> parts;
  std::ranges::move(state, parts.begin());
  return parts;
}

class LoopPruning {
 public:
  explicit LoopPruning(const SitePatterns& patterns);

  /// One per pattern.
  ad::Value log_likelihoods(const PruningOperands& operands) const;

  struct Posteriors {
    /// `[internal node, pattern, state]`: of that state, with the site not being invariant.
    ad::Value states;
    /// Per pattern: one over its likelihood, where it may be invariant.
    ad::Value inverse_likelihoods;
  };
  Posteriors posteriors(const PruningOperands& operands) const;

  /// `[pattern, state]`: the product of all taxa's rows of `tips`.
  ad::Value constant_states(const ad::Value& tips) const;

  /// How often this thread has run or traced the loops.
  static std::size_t uses();

 private:
  /// From operands whose `invariant` is that of a block, and its codes.
  using BlockFunction = std::function<ad::Values(const PruningOperands&, const ad::Value&)>;

  /// Maps one of the two over the blocks: the second if one scale per row may not be enough.
  ad::Values over_blocks(PruningOperands operands, const BlockFunction& usual,
                         const BlockFunction& wide) const;
  /// Joins the rows of the blocks, and drops their padding.
  ad::Value unblocked(const ad::Value& blocks) const;

  std::int64_t pattern_count_;
  /// Patterns are computed in blocks that fit the cache. `[block, place]`
  ad::Value patterns_;
  /// `[block, taxon, place]`
  ad::Value codes_;
};

}  // namespace felsen
