// Choosing a model by BIC, on one tree.
#pragma once

#include <vector>

#include "felsen/search.h"

namespace felsen {

/// The models that were tried, by rising BIC. If it is cancelled, they are fewer, and their fits
/// unfinished. The tree needs no lengths.
std::vector<ModelTrial> try_models(const Partition& partition, const Tree& tree,
                                   const SearchOptions& options, const Monitor& monitor);

}  // namespace felsen
