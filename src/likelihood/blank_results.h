// Results of the right form, to which derivatives are added.
#pragma once

#include "felsen/likelihood.h"

namespace felsen {

/// The parameters that are free, with every value zero.
Parameters zeros_for_free(const Parameters& parameters);

/// Throws `InputError` if a Hessian in the free entries would be too large.
void require_few_free_entries(const Parameters& parameters);

/// `parameters` with the values of `direction`, and zeros where that has none or they are fixed.
Parameters direction_like(Parameters parameters, const Parameters& direction);

/// Throws `InputError` if the request does not suit the parameters.
void require_suitable(const Request& request, const Parameters& parameters);

/// Zeros for each derivative that is requested. It checks that first.
Evaluation blank_result(const Parameters& parameters, const Request& request);

}  // namespace felsen
