// Which models are special cases of others.
#pragma once

#include "src/analyses/posterior/joint_model.h"

namespace felsen {

/// Its partitions, whose models also hold what it fixes.
std::vector<Partition> as_held(const JointModel& model);

/// Whether `large` can do all that `small` can, in each partition. As is the custom, counted
/// frequencies contain equal and given ones.
bool is_nested(std::span<const Partition> small, std::span<const Partition> large);

/// For nested models: the values of the large one's exchange rates and frequencies at which it
/// comes closest to the small one's `estimates`. There are none where both have the same.
Parameters embedded(const Likelihood& small, const Parameters& estimates, const Likelihood& large);

}  // namespace felsen
