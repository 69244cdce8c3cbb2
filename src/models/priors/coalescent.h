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

ad::Value coalescent(const TimeTree& tree, const ad::Value& heights,
                     const PopulationHistory& history);

/// The constant size at which that density is highest.
double best_population_size(const TimeTree& tree, const ad::Value& heights);

Declaration declare_population_size();

}  // namespace felsen
