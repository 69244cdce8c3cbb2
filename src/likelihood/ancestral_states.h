// The posteriors of the internal nodes' states, from messages on directed edges.
#pragma once

#include <memory>

#include "src/likelihood/loops.h"
#include "src/likelihood/pruning_data.h"

namespace felsen {

/// What the loops give, which serve as its definition and so for its derivatives. The inverse
/// likelihood is zero for a pattern that cannot be invariant.
LoopPruning::Posteriors native_posteriors(const std::shared_ptr<const PruningData>& data,
                                          const PruningOperands& operands);

}  // namespace felsen
