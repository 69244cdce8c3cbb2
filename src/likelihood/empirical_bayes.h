// Bayes empirical Bayes (Yang, Wong and Nielsen 2005).
#pragma once

#include <span>
#include <vector>

#include "src/models/substitution/substitution_model.h"

namespace felsen {

/// For each pattern: the probability of a positive class, averaged over the grid's mixtures by
/// their posterior. `log_likelihoods` is `[pattern][class]`, each pattern's up to a constant.
std::vector<double> positive_posteriors(const MixtureGrid& grid,
                                        std::span<const double> log_likelihoods,
                                        std::span<const double> weights);

}  // namespace felsen
