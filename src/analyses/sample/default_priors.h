// The priors that sampling assumes where none is given. docs/inference.md lists them.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "src/analyses/posterior/joint_model.h"

namespace felsen {

/// Free heights need a proper prior, and take a coalescent.
PosteriorOptions with_default_tree_prior(PosteriorOptions options);

/// Gives each free entry that has no proper prior one, and returns them with their labels.
std::vector<std::pair<std::string, Distribution>> add_default_priors(JointModel& model);

}  // namespace felsen
