// Results of the right form, to which derivatives are added.
#pragma once

#include "felsen/likelihood.h"

namespace felsen {

/// The parameters that are free, with every value zero.
Parameters zeros_for_free(const Parameters& parameters);

/// Zeros for each derivative that is requested. Throws `InputError` if the request does not suit
/// the parameters.
Evaluation blank_result(const Parameters& parameters, const Request& request);

}  // namespace felsen
