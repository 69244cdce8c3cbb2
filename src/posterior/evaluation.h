// A posterior's values and derivatives, on its parameters' own scales.
#pragma once

#include <optional>

#include "src/posterior/posterior.h"

namespace felsen {

/// Derivatives are in the posterior's parameters.
struct PosteriorEvaluation : Evaluation {
  /// If there are priors.
  std::optional<double> log_prior;
  /// If it was asked for.
  std::optional<Parameters> prior_gradient;
};

/// At `posterior.parameters`. Throws `InputError` if the data have probability zero.
PosteriorEvaluation evaluate(const Posterior& posterior, const Request& request,
                             bool wants_prior_gradient = false);

}  // namespace felsen
