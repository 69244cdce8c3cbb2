// Pruning with an exponent for each state, for trees on which one scale per row could lose some.
#pragma once

#include "src/likelihood/loops.h"

namespace felsen {

/// A boolean, from a bound that needs no pattern. It fails only with wide polytomies, or with
/// transition probabilities near zero.
ad::Value one_scale_suffices(const PruningOperands& operands, std::int64_t taxa);

/// The log-likelihoods of one block of patterns, whose `codes` are `[taxon, pattern]`. `factors` is
/// `[internal node, 1, state, pattern]`, and multiplies each node's partial; they must be ones.
ad::Value wide_log_likelihoods(const PruningOperands& operands, const ad::Value& codes,
                               const ad::Value& factors);

}  // namespace felsen
