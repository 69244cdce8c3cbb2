// What the priors share whose population size takes a random walk on a grid of times.
#pragma once

#include "src/models/priors/coalescent.h"

namespace felsen {

/// The places of times among `count` intervals from zero on, of which the last has no end.
ad::Value interval_of(const ad::Value& times, double width, std::int64_t count);

/// Its parameters are the sizes' logarithms and the precision of their steps. `history` takes those
/// logarithms and the width of an interval.
TreeDensity walk_on_grid(const TimeContext& context, double cutoff, std::string meaning_of_sizes,
                         PopulationHistory (*history)(const ad::Value&, double));

}  // namespace felsen
