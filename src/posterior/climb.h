// One run of the optimiser on a posterior.
#pragma once

#include <string>
#include <vector>

#include "felsen/inference.h"
#include "src/posterior/posterior.h"

namespace felsen {

struct Summit {
  double value;
  std::size_t iterations;
  bool converged;
  /// The entries that ran to the end of the range that is searched.
  std::vector<std::string> at_limits;
};

/// Moves `posterior.parameters` to the nearest mode. It supplies the bounds and the curvatures.
Summit climb(Posterior& posterior, MaximizeOptions options);

}  // namespace felsen
