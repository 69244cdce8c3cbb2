// Answering a `Request` for one tree.
#pragma once

#include "felsen/likelihood.h"
#include "src/likelihood/whole_likelihood.h"

namespace felsen {

/// Throws `InputError` unless the parameters are the likelihood's, for a tree of that many
/// branches, and suit the request.
Evaluation evaluate_tree(const WholeLikelihood& whole, const ad::Value& topology,
                         std::size_t branches, const Parameters& parameters,
                         const Request& request);

}  // namespace felsen
