// Metropolis moves of the genealogy, each of which changes a few nodes.
#pragma once

#include <span>

#include "src/analyses/date/time_state.h"

namespace felsen {

/// Each inner node's, and those of the tips that have a span or are free.
void move_heights(TimeState& state);
/// Of the first few nodes on a random path down from the root.
void move_top(TimeState& state);

/// Subtrees of one polytomy change places.
void move_within(std::span<const int> polytomy, TimeState& state);

/// To a neighbouring branch.
void move_root(TimeState& state);

/// Frees each dated tip, or binds it to its date again. `odds` is the prior density of a wrong
/// date, per unit of time.
void doubt_dates(double odds, TimeState& state);

}  // namespace felsen
