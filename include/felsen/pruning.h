// Felsenstein's pruning, as a differentiable operation.
#pragma once

#include <cstdint>
#include <memory>

#include "felsen/ad/value.h"
#include "felsen/alignment.h"
#include "felsen/process.h"
#include "felsen/tree.h"

#pragma GCC visibility push(default)
namespace felsen {

enum class Engine : std::uint8_t {
  /// SIMD kernels, up to second derivatives. Other transforms use the loops.
  kNative,
  /// A traced while-loop over the post-order, whose registered gradient is one pre-order pass.
  kGraph,
  /// The same loops, untraced.
  kEager,
};

struct EngineOptions {
  Engine engine = Engine::kNative;
  /// Zero means one per core. Results do not depend on it.
  int threads = 1;
};

class [[gnu::visibility("hidden")]] PruningData;

/// Pruning over one set of site patterns, on any tree of its taxa. Rescaling is automatic, and a
/// pattern of probability zero gives minus infinity. Copies share their caches, and may be used on
/// several threads at once. Operands of the wrong shapes throw `ad::Error`.
class Pruning {
 public:
  explicit Pruning(SitePatterns patterns, const EngineOptions& options = {});

  const SitePatterns& patterns() const;

  /// `[row, state]`: the distinct lists of partials at the tips, each with its largest scaled to 1.
  /// For sequences there is a row for each character that occurs.
  const ad::Value& partials() const;

  /// The same pruning with other partials, from 0 to 1, which may be traced and differentiated.
  /// They replace the rows of `partials` or, which is slower, are `[taxon, pattern, state]`. Keep
  /// the largest of each near 1: the invariant term is their product over all taxa, which is not
  /// rescaled.
  Pruning with_partials(const ad::Value& partials) const;
  /// Likewise with another weight for each pattern.
  Pruning with_weights(const ad::Value& weights) const;

  /// The shape of `tree` as an operand: a row of (branch, child, parent) for each branch, in
  /// post-order, then rows of -1 up to `rows`. Topologies with equal rows share a trace, and can be
  /// stacked and mapped over. Throws `InputError` unless the tips are exactly the taxa.
  ad::Value topology(const Tree& tree, int rows = 0) const;

  /// One per pattern.
  ad::Value pattern_log_likelihoods(const ad::Value& topology, const Process& process) const;
  /// Their sum over all sites. Its gradient is faster to compute than theirs.
  ad::Value log_likelihood(const ad::Value& topology, const Process& process) const;
  /// Marginal posteriors, `[node, pattern, state]`, of the internal nodes in post-order. Those
  /// that stand for the topology's padding are meaningless.
  ad::Value ancestral_states(const ad::Value& topology, const Process& process) const;

 private:
  friend class PruningData;
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace felsen
#pragma GCC visibility pop
