// From the likelihoods of a pattern's categories to its log-likelihood, and back.
#pragma once

#include <cstddef>

#include "src/kernels/scaling.h"

namespace felsen::kernels {

/// One number per pattern. The last two are null unless a gradient is wanted.
struct PatternArrays {
  /// The probability of the pattern being an invariant site.
  In invariant;
  Out log_likelihoods;
  In weights;
  Out invariant_adjoints;
};

/// Finishes `count` patterns, from `first` on. State 0 of each of the root's messages is that
/// category's term of the likelihood. For a gradient, it also sets the root's adjoints.
void finish_patterns(const Layout& layout, const Table& root, const Shifts& shifts,
                     const PatternArrays& patterns, std::size_t first, std::size_t count);

}  // namespace felsen::kernels
