// Counting a model's free parameters, for the information criteria.
#pragma once

#include "felsen/fit.h"
#include "src/analyses/posterior/joint_model.h"

namespace felsen {

/// As `Criteria` has them. It must come before `hold_units`.
int count_free_parameters(const JointModel& model);

Criteria criteria_of(double log_likelihood, int free_parameters, double sites);

}  // namespace felsen
