// From a substitution process to the plain numbers that messages are computed from.
#pragma once

#include "felsen/process.h"
#include "src/likelihood/editable_tree.h"
#include "src/likelihood/messages.h"
#include "src/likelihood/pruning_data.h"

namespace felsen {

/// `process` must be concrete. The result reads the lengths that `tree` has when it is used.
BranchProcess on_branches(const SubstitutionProcess& process, const EditableTree& tree,
                          const PruningData& data);

}  // namespace felsen
