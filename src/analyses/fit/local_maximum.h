// One run of the optimiser on a model.
#pragma once

#include <string>
#include <vector>

#include "felsen/inference.h"
#include "src/analyses/posterior/joint_model.h"

namespace felsen {

struct LocalMaximum {
  double value;
  std::size_t iterations;
  bool converged;
  /// The entries that ran to the end of the range that is tried.
  std::vector<std::string> at_limits;
};

/// Moves `model.parameters` to the nearest maximum. It supplies the bounds and the curvatures.
LocalMaximum maximize_locally(JointModel& model, MaximizeOptions options);

}  // namespace felsen
