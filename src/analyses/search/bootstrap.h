// One replicate of the nonparametric bootstrap.
#pragma once

#include "src/analyses/resampling.h"
#include "src/analyses/search/rounds.h"

namespace felsen {

/// Climbs on resampled sites until moves gain no more, without kicks. `course` and `resampler` are
/// those of the true data.
Tree bootstrap_tree(const Course& course, const Resampler& resampler);

}  // namespace felsen
