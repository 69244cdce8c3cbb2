// Answering a `Request` for one tree.
#pragma once

#include "felsen/likelihood.h"
#include "src/likelihood/whole_likelihood.h"

namespace felsen {

/// Throws `InputError` if the results by site would be too large.
void require_small_results(const WholeLikelihood& whole, const Parameters& parameters,
                           const Request& request);

/// Throws `InputError` unless the parameters are the likelihood's, for a tree of that many
/// branches, and suit the request.
Evaluation evaluate_tree(const WholeLikelihood& whole, const ad::Value& topology,
                         std::size_t branches, const Parameters& parameters,
                         const Request& request);

}  // namespace felsen
