// Testing trees against each other by resampling their patterns' log-likelihoods.
#pragma once

#include "felsen/compare.h"
#include "src/analyses/resampling.h"
#include "src/support/threads.h"

namespace felsen {

/// `values` is `[pattern][tree]`.
std::vector<TreeTests> test_trees(const Resampler& resampler, const Eigen::MatrixXd& values,
                                  std::uint64_t seed, const Threads& threads);

}  // namespace felsen
