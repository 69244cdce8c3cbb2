// The files that PAML's MCMCTree reads.
#pragma once

#include <span>
#include <string>

#include "felsen/tree.h"

namespace felsen {

/// One partition of in.BV. `hessian` is by rows.
std::string mcmctree_block(const Tree& unrooted, std::span<const double> gradient,
                           std::span<const double> hessian);
/// The tree file, to which a user adds the calibrations.
std::string mcmctree_tree(const Tree& rooted);

}  // namespace felsen
