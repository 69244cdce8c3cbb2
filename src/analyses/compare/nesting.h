// Which models are special cases of others.
#pragma once

#include "felsen/likelihood.h"

namespace felsen {

/// Whether `large` can do all that `small` can, in each partition. As is the custom, frequencies
/// that are counted pass for estimated ones.
bool is_nested(const Likelihood& small, const Likelihood& large);

/// For nested models: the values of the large one's exchange rates and frequencies at which it
/// comes closest to the small one's `estimates`. There are none where both have the same.
Parameters embedded(const Likelihood& small, const Parameters& estimates, const Likelihood& large);

}  // namespace felsen
