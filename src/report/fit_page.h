// The page of a fit, for analyses that end with one.
#pragma once

#include "felsen/fit.h"
#include "src/report/page.h"

namespace felsen::report {

Page fit_page(const Fit& fitted, std::string_view title);

}  // namespace felsen::report
