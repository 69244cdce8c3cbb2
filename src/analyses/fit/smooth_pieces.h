// A coalescent has a kink at the age of each tip, and a skygrid a jump at the end of each interval.
// Either stops a line search. Between them lie the *pieces* on which the density is smooth.
#pragma once

#include "src/analyses/posterior/joint_model.h"

namespace felsen {

/// The upper limits of the free heights below the root. The ratios have a kink where a node's
/// parent passes its limit.
std::vector<double> ceilings_of(const JointModel& model);

/// Sets `height_limits` to the piece that each height is in, and puts a free height that is within
/// rounding of an edge on it. Without `counts_kinks`, only the jumps part the pieces.
void confine_to_pieces(JointModel& model, bool counts_kinks);

/// Takes each height at the edge of its piece a small step across, if that gains.
void step_into_better_pieces(JointModel& model);

}  // namespace felsen
