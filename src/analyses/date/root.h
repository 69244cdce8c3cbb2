// Rooting a tree whose lengths have been fitted.
#pragma once

#include "felsen/date.h"

namespace felsen {

/// As `rooted`, but it fits nothing.
Tree rooted_as_fitted(const Tree& tree, const Rooting& rooting, const DateRanges& dates);

}  // namespace felsen
