// Starting values for the optimiser or a sampler.
#pragma once

#include <optional>

#include "felsen/progress.h"
#include "src/analyses/posterior/joint_model.h"

namespace felsen {

/// Where a prior excludes a value, it takes the prior's typical one.
void move_into_ranges(JointModel& model);

/// Gives the free parameters valid values that suit the data, whatever the tree's lengths are.
/// Returns the regression that served, if the tips differ in age. Throws `InputError` if what is
/// fixed rules the data or the priors out.
std::optional<RootToTip> choose_start(JointModel& model, const Monitor& monitor);

}  // namespace felsen
