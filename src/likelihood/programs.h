// What can be computed for a partition, each as one traced function that is mapped over trees.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <utility>

#include "felsen/ad/function.h"
#include "felsen/ad/primitive.h"
#include "src/likelihood/partition_likelihood.h"

namespace felsen {

/// Derivatives are in the parameters that are marked free, and matrices are over all their entries.
enum class Quantity : std::uint8_t {
  kValue,
  /// The value, then the gradient.
  kGradient,
  /// It takes a direction for each free parameter as further arguments.
  kHvp,
  kHessian,
  kScoreProducts,
  kPatternLogLikelihoods,
  kPatternRates,
  kAncestralStates,
};

class Programs {
 public:
  Programs(const Partition& partition, const EngineOptions& options, const Warn& warn)
      : likelihood(partition, options, warn), engine_(options.engine) {}

  /// The arguments are the topology and the parameters. They and the results have a leading axis
  /// for the trees.
  ad::Values run(Quantity quantity, const ad::Mask& is_free, ad::Values arguments) const;

  const PartitionLikelihood likelihood;

 private:
  ad::Values for_one_tree(Quantity quantity, const ad::Mask& is_free, ad::Values arguments) const;

  Engine engine_;
  mutable std::mutex mutex_;
  mutable std::map<std::pair<Quantity, ad::Mask>, ad::Function> functions_;
};

}  // namespace felsen
