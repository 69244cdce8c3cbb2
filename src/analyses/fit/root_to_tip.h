// The regression of each tip's distance from the root on its date.
#pragma once

#include <vector>

#include "felsen/posterior.h"
#include "src/models/clocks/time_tree.h"

namespace felsen {

/// Sets its slope, intercept and correlation from its points.
void fit_line(RootToTip& line);

/// The data do not say where on its two branches the root lies. It is moved, in `lengths`, to where
/// the correlation is highest.
RootToTip regress_on_dates(const TimeTree& tree, std::vector<double>& lengths);

}  // namespace felsen
