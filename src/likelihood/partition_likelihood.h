// One partition's likelihood, as differentiable functions of a topology and its parameters.
#pragma once

#include <cmath>
#include <limits>
#include <optional>
#include <vector>

#include "felsen/likelihood.h"
#include "src/likelihood/ascertainment.h"
#include "src/models/site_model.h"

namespace felsen {

/// Values for which there is no process, or no number in range, rule the data out.
inline double nan_as_impossible(double log_likelihood) {
  return std::isnan(log_likelihood) ? -std::numeric_limits<double>::infinity() : log_likelihood;
}

/// The one partition that has every site of the tips of `tree`.
Partition whole_partition(const Alignment& alignment, const Tree& tree, const Model& model,
                          const Warn& warn);

/// Its parameters are one vector each: the branch lengths, one per row of the topology, then those
/// of `parameters`.
class PartitionLikelihood {
 public:
  PartitionLikelihood(const Partition& partition, const EngineOptions& options, const Warn& warn);

  const Pruning& pruning() const { return pruning_; }
  const std::vector<Parameter>& parameters() const { return parameters_; }

  /// From the parameters without the lengths. The rates include the partition's relative rate.
  SiteRates rates_at(const ad::Values& values) const;
  bool is_conditioned() const { return variable_sites_.has_value(); }
  /// Under Lewis's correction: the log probability that all sites vary, which the value takes off.
  ad::Value log_condition(const ad::Value& topology, const ad::Values& parameters) const;

  ad::Value log_likelihood(const ad::Value& topology, const ad::Values& parameters) const;
  // One per pattern.
  ad::Value pattern_log_likelihoods(const ad::Value& topology, const ad::Values& parameters) const;
  ad::Value pattern_rates(const ad::Value& topology, const ad::Values& parameters) const;
  ad::Value ancestral_states(const ad::Value& topology, const ad::Values& parameters) const;

 private:
  Process process_at(const ad::Values& parameters) const;
  ad::Value log_condition(const ad::Value& topology, const Process& process) const;

  SiteModel model_;
  Pruning pruning_;
  std::optional<VariableSites> variable_sites_;
  bool has_relative_rate_;
  std::vector<Parameter> parameters_;
};

}  // namespace felsen
