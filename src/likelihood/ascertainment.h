// Lewis's correction: the probability that a site is variable.
#pragma once

#include "felsen/pruning.h"

namespace felsen {

class VariableSites {
 public:
  /// Throws an `InputError` that names a constant site, if there is one.
  VariableSites(const SitePatterns& patterns, const EngineOptions& options);

  ad::Value log_probability(const ad::Value& topology, const Process& process) const;

 private:
  /// One pattern for each state, which every taxon has.
  Pruning constants_;
};

}  // namespace felsen
