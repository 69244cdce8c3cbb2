// The mode of a posterior, which without priors is the maximum of the likelihood.
#pragma once

#include "felsen/inference.h"
#include "src/posterior/posterior.h"

namespace felsen {

struct Search {
  std::size_t iterations;
  bool converged;
};

/// Moves `posterior.parameters` there. Of the options, the bounds, curvatures and kinks are
/// replaced. Warns of a parameter that runs to the end of the range that is searched.
Search find_mode(Posterior& posterior, MaximizeOptions options = {}, const Warn& warn = {});

}  // namespace felsen
