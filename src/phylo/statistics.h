// Facts about site patterns that need no tree.
#pragma once

#include <vector>

#include "src/phylo/alphabet.h"

namespace felsen {

/// How often each state is shown without ambiguity, over all taxa and sites.
std::vector<double> count_states(const SitePatterns& patterns);

/// For each pattern, the states that every taxon allows.
std::vector<StateSet> shared_states(const SitePatterns& patterns);

/// One pattern for each state, in which every taxon of `like` has that state.
SitePatterns constant_patterns(const SitePatterns& like);

/// Row-major, with a one for each state of each set.
std::vector<double> indicators(const std::vector<StateSet>& sets, int state_count);

}  // namespace felsen
