// Pruning one category at a time, for mixtures of many.
//
// Only one category's messages are kept, and they stay in the cache. The price is a second forward
// pass for a gradient, since none can run in reverse until all have reached the root.
#pragma once

#include "src/kernels/pass.h"

namespace felsen::kernels {

/// Whether that pays. It does not depend on the threads.
bool prefers_one_by_one(const Shard& shard, const PruningArrays& arrays);

/// As `run_pass`, and finishes the patterns. It clears the branches' adjoints itself.
bool run_one_by_one(const TipData& tips, const Shard& shard, const PruningArrays& arrays,
                    Adjoints adjoints, Care care, const Threads& threads);

}  // namespace felsen::kernels
