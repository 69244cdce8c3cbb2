// The states at the point where two messages meet.
#pragma once

#include <span>

#include "src/kernels/meeting.h"

namespace felsen::kernels {

/// Writes `[pattern][state]`: the posterior of that state there, with the site not being invariant;
/// and one over the likelihood of each pattern that may be invariant, with zero for the
/// others. The patterns' `log_likelihoods`, from any meeting, give only the scale.
void posteriors(const Meeting& meeting, std::span<const double> log_likelihoods, double* states,
                double* inverse_likelihoods);

}  // namespace felsen::kernels
