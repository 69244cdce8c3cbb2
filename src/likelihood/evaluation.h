// Answering a `Request` for one tree.
#pragma once

#include "felsen/likelihood.h"
#include "src/likelihood/whole_likelihood.h"

namespace felsen {

/// Throws `InputError` if the results by site do not exist, or would be too large.
void require_results_by_site(const WholeLikelihood& whole, const Parameters& parameters,
                             const Request& request);

/// Throws `InputError` unless the parameters are the likelihood's, for a tree of that many
/// branches, and suit the request.
Evaluation evaluate_tree(const WholeLikelihood& whole, const ad::Value& topology,
                         std::size_t branches, const Parameters& parameters,
                         const Request& request);

}  // namespace felsen
