// From the chain's draws to a dating's estimates and intervals.
#pragma once

#include "src/analyses/date/stages.h"

namespace felsen {

/// The posterior at the medians, with the nodes' dates and the intervals of time.
Dating summarize_times(const TimeChain& chain, const TimeStart& start, TimeDraws draws,
                       PosteriorOptions options);

/// From their standard errors, as if their logarithms were normal.
void add_intervals_of_models(const Fit& fitted, Dating& dating);

}  // namespace felsen
