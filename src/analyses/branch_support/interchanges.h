// What `test_branches` needs of a model.
#pragma once

#include "felsen/likelihood.h"

namespace felsen {

/// Throws `InputError` unless branches can be tested under these models.
void require_testable(const Likelihood& likelihood);

}  // namespace felsen
