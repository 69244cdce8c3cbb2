// Reversible processes, and the eigensystems of their classes.
#pragma once

#include <vector>

#include "felsen/likelihood.h"
#include "felsen/process.h"
#include "src/kernels/draft.h"

namespace felsen {

/// Whether as much flows from one state to another as back, in each class and at any values.
bool is_reversible(const Likelihood& likelihood);

/// `process` must be concrete, and the same on all branches.
/// Each flow is the mean of the two directions. Classes without weight are left out, and matrices
/// are padded to `rows`.
std::vector<kernels::DraftCategory> reversible_categories(const SubstitutionProcess& process,
                                                          std::size_t rows);

}  // namespace felsen
