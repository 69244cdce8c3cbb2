// Pruning, and reverse mode through it, on plain arrays.
#pragma once

#include <cstddef>

#include "src/kernels/root.h"
#include "src/kernels/schedule.h"
#include "src/support/threads.h"

namespace felsen::kernels {

/// The adjoints are those of the weighted sum of the log-likelihoods, and are computed if there are
/// weights.
struct PruningArrays {
  bool has_tangents;
  std::size_t branches;
  std::size_t categories;
  std::size_t states;
  /// `[branch][category][from][to]`
  In matrices;
  /// `[category][state]`
  In root;
  /// `[row][state]`, in place of the partials of the `TipData`.
  In tips;
  Out matrix_adjoints;
  /// These two are null if they are not wanted.
  Out root_adjoints;
  Out tip_adjoints;
  PatternArrays patterns;
};

/// The bits of the results do not depend on the threads.
void prune(const TipData& tips, const Schedule& schedule, const PruningArrays& arrays,
           const Threads& threads);

}  // namespace felsen::kernels
