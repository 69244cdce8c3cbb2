// The mode of a posterior, which without priors is the maximum of the likelihood.
#pragma once

#include "src/analyses/fit/local_maximum.h"

namespace felsen {

/// Moves `model.parameters` to the best of the maxima that they and a few other starts lead to. Of
/// the options, the bounds, curvatures and kinks are replaced.
LocalMaximum find_mode(JointModel& model, MaximizeOptions options = {});
/// The same without other starts for the lengths.
LocalMaximum find_mode_of_models(JointModel& model, MaximizeOptions options);

}  // namespace felsen
