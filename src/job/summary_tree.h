// The tree that sums up a sample, for FigTree.
#pragma once

#include <string>
#include <vector>

#include "src/posterior/draws.h"

namespace felsen::job {

/// A NEXUS file with the mean heights or lengths, and their intervals. `summaries` has one for each
/// column of `draws`.
std::string summary_tree(const Posterior& posterior, const Draws& draws, const Parameters& means,
                         const std::vector<Summary>& summaries);

}  // namespace felsen::job
