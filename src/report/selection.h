// The part of a page that shows where a gene is under positive selection.
#pragma once

#include "felsen/fit.h"
#include "src/report/page.h"

namespace felsen::report {

/// Adds nothing unless the fit has those probabilities.
void add_selection(Page& page, const Fit& fitted);

}  // namespace felsen::report
