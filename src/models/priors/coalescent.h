// Kingman's coalescent, for any history of the population's size.
#pragma once

#include <functional>

#include "src/models/priors/tree_prior_model.h"

namespace felsen {

/// Two functions of time.
struct PopulationHistory {
  std::function<ad::Value(const ad::Value&)> log_size;
  /// The integral of one over the size, from the present.
  std::function<ad::Value(const ad::Value&)> intensity;
};

/// `history` and `rest` take a vector for each parameter. The last is optional, and gives the
/// density of the parameters themselves.
TreeDensity coalescent_density(std::vector<Declaration> parameters,
                               const std::function<PopulationHistory(const ad::Values&)>& history,
                               const std::function<ad::Value(const ad::Values&)>& rest = {});

/// `expm1(x) / x`, with its derivatives also at zero.
ad::Value relative_expm1(const ad::Value& x);

/// The constant size at which that density is highest.
double best_population_size(const TimeTree& tree, const ad::Value& heights);

Declaration declare_population_size();

}  // namespace felsen
