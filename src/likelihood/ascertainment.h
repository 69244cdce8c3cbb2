// Corrections for alignments from which the constant sites were left out.
#pragma once

#include "felsen/pruning.h"

namespace felsen {

/// Lewis's, for when their number is not known.
class VariableSites {
 public:
  /// Throws an `InputError` that lists the constant sites, if there are any.
  VariableSites(const SitePatterns& patterns, const EngineOptions& options);

  ad::Value log_probability(const ad::Value& topology, const Process& process) const;

 private:
  /// One pattern for each state, which every taxon has.
  Pruning constants_;
};

/// The sites of `Model::constant_sites`, as patterns with weights.
class ConstantSites {
 public:
  /// Throws `InputError` unless the counts suit the states.
  ConstantSites(const std::vector<double>& counts, const SitePatterns& patterns,
                const EngineOptions& options);

  const ad::Value& counts() const { return counts_; }
  /// One for each count, and zero where that is.
  ad::Value log_likelihoods(const ad::Value& topology, const Process& process) const;

 private:
  ad::Value counts_;
  Pruning constants_;
};

}  // namespace felsen
