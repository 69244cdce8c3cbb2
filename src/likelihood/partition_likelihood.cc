#include "src/likelihood/partition_likelihood.h"

#include <numeric>

#include "felsen/ad/ops.h"
#include "felsen/rates.h"
#include "src/models/parameter_lists.h"
#include "src/phylo/statistics.h"

namespace felsen {

using ad::Value;
using ad::Values;

Partition whole_partition(const Alignment& alignment, const Tree& tree, const Model& model,
                          const Warn& warn) {
  return {"",
          SitePatterns(alignment, model.alphabet_for(alignment, warn), tree.tip_names(), {}, warn),
          model};
}

PartitionLikelihood::PartitionLikelihood(const Partition& partition, const EngineOptions& options,
                                         const Warn& warn)
    : model_(
          partition.model, partition.patterns.alphabet(),
          [&] { return count_states(partition.patterns); }, warn),
      pruning_(partition.patterns, options),
      has_relative_rate_(!partition.name.empty()),
      parameters_(model_.parameters()) {
  if (partition.model.has_lewis_correction) variable_sites_.emplace(partition.patterns, options);
  if (!has_relative_rate_) return;
  parameters_.push_back({"relative_rate", {partition.relative_rate}, Domain::kPositive});
  parameters_.back().validate();
  for (Parameter& parameter : parameters_) {
    parameter.name = qualified_name(partition.name, parameter.name);
  }
}

SiteRates PartitionLikelihood::rates_at(const Values& values) const {
  SiteRates site = model_(values);
  if (has_relative_rate_) site.rates = site.rates * values.back();
  return site;
}

Process PartitionLikelihood::process_at(const Values& parameters) const {
  const SiteRates site = rates_at({parameters.begin() + 1, parameters.end()});
  return {transition_matrices(site.rate_matrix, expand_dims(parameters[0], 1) * site.rates),
          site.root(), site.invariant_states()};
}

Value PartitionLikelihood::log_condition(const Value& topology, const Process& process) const {
  const std::vector<double>& weights = pruning_.patterns().weights();
  return std::reduce(weights.begin(), weights.end()) *
         variable_sites_.value().log_probability(topology, process);
}

Value PartitionLikelihood::log_condition(const Value& topology, const Values& parameters) const {
  return log_condition(topology, process_at(parameters));
}

Value PartitionLikelihood::log_likelihood(const Value& topology, const Values& parameters) const {
  const Process process = process_at(parameters);
  const Value total = pruning_.log_likelihood(topology, process);
  return is_conditioned() ? total - log_condition(topology, process) : total;
}

Value PartitionLikelihood::pattern_log_likelihoods(const Value& topology,
                                                   const Values& parameters) const {
  const Process process = process_at(parameters);
  Value each = pruning_.pattern_log_likelihoods(topology, process);
  if (!variable_sites_) return each;
  const Value conditioned = each - variable_sites_->log_probability(topology, process);
  return where(each > -std::numeric_limits<double>::infinity(), conditioned, each);
}

// Weighting each category by its rate turns the likelihood into itself times the mean rate.
Value PartitionLikelihood::pattern_rates(const Value& topology, const Values& parameters) const {
  const Process process = process_at(parameters);
  const Value rates = model_({parameters.begin() + 1, parameters.end()}).rates;
  const Process weighted{process.transitions, process.root * expand_dims(rates, 1), {}};
  return exp(pruning_.pattern_log_likelihoods(topology, weighted) -
             pruning_.pattern_log_likelihoods(topology, process));
}

Value PartitionLikelihood::ancestral_states(const Value& topology, const Values& parameters) const {
  return pruning_.ancestral_states(topology, process_at(parameters));
}

}  // namespace felsen
