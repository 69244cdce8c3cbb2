// The table of draws: its columns, its rows, and what they sum up to.
#pragma once

#include "felsen/sample.h"
#include "src/analyses/posterior/coordinates.h"

namespace felsen {

inline constexpr double kLargestRHat = 1.01;

/// Without rows. Throws `InputError` if the draws would be too many to hold.
Draws empty_draws(const JointModel& model, const SamplerOptions& options);

std::vector<double> row_of(const Draw& draw, const Coordinates& coordinates, Method method);

/// Fills in the summaries, and says what is wrong with the draws, if anything.
void summarize_draws(Sample& sampled, const Warn& warn);

}  // namespace felsen
