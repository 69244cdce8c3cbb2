// Standard errors at a mode, from the exact Hessian.
#pragma once

#include <string>
#include <vector>

#include "src/analyses/posterior/joint_model.h"

namespace felsen {

struct StandardErrors {
  /// For each free parameter. One that does not exist is NaN.
  Parameters values;
  /// Why they do not exist.
  std::vector<std::string> notes;
};

/// They are conditional on the entries that lie on a bound.
StandardErrors standard_errors(const JointModel& model);

}  // namespace felsen
