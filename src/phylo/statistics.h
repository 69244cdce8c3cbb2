// Facts about site patterns that need no tree.
#pragma once

#include <vector>

#include "felsen/alignment.h"

namespace felsen {

/// `[pattern][state]`: the product of all taxa's partials. For sequences it is one where every
/// taxon allows the state.
std::vector<double> constant_partials(const SitePatterns& patterns);

/// The share of the sites at which one state, and only one, fits every taxon.
double constant_share(const SitePatterns& patterns);

}  // namespace felsen
