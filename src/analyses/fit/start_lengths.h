// Starting values for the branch lengths, or for the heights and the clock.
#pragma once

#include <cmath>
#include <optional>

#include "felsen/progress.h"
#include "src/analyses/posterior/joint_model.h"

namespace felsen {

inline bool is_valid_length(double length) { return length >= 0 && std::isfinite(length); }

/// Tries the lengths as they are and at several scales, since their unit may be any.
void choose_lengths(JointModel& model, const Monitor& monitor);

/// For a model with a clock. Returns the regression that served, if the tips differ in age.
std::optional<RootToTip> choose_times(JointModel& model, const Monitor& monitor);

}  // namespace felsen
