// The peaks of the likelihood in the branch lengths.
//
// Where a tree contradicts the data, some nodes can resemble one neighbour or another, and each
// choice is a peak. Such places lie apart, so the choice at each can be made by itself.
#pragma once

#include "felsen/inference.h"
#include "src/analyses/posterior/joint_model.h"

namespace felsen {

/// For a model without a clock, at a maximum: climbs from other lengths, and takes over each place
/// where that ends higher. Returns whether there was any. Of the options it uses `goes_on`.
bool try_other_lengths(JointModel& model, const MaximizeOptions& options);

}  // namespace felsen
