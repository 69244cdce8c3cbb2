#include "src/likelihood/partition_likelihood.h"

#include "felsen/ad/ops.h"
#include "felsen/rates.h"
#include "src/phylo/statistics.h"

namespace felsen {

using ad::Value;
using ad::Values;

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
  for (Parameter& parameter : parameters_) parameter.name = partition.name + "." + parameter.name;
}

PartitionLikelihood::Built PartitionLikelihood::build(const Values& parameters) const {
  const SiteRates site = model_({parameters.begin() + 1, parameters.end()});
  const Value rates = has_relative_rate_ ? site.rates * parameters.back() : site.rates;
  return {{transition_matrices(site.rate_matrix, expand_dims(parameters[0], 1) * rates),
           expand_dims(site.weights, 1) * site.frequencies,
           site.invariant.defined() ? site.invariant * site.frequencies : Value()},
          site.rates};
}

Value PartitionLikelihood::log_likelihood(const Value& topology, const Values& parameters) const {
  const Process process = build(parameters).process;
  Value total = pruning_.log_likelihood(topology, process);
  if (!variable_sites_) return total;
  const auto sites = static_cast<double>(pruning_.patterns().pattern_of_site().size());
  return total - sites * variable_sites_->log_probability(topology, process);
}

Value PartitionLikelihood::pattern_log_likelihoods(const Value& topology,
                                                   const Values& parameters) const {
  const Process process = build(parameters).process;
  Value each = pruning_.pattern_log_likelihoods(topology, process);
  if (!variable_sites_) return each;
  return each - variable_sites_->log_probability(topology, process);
}

// Weighting each category by its rate turns the likelihood into itself times the mean rate.
Value PartitionLikelihood::pattern_rates(const Value& topology, const Values& parameters) const {
  const auto [process, rates] = build(parameters);
  const Process weighted{process.transitions, process.root * expand_dims(rates, 1), {}};
  return exp(pruning_.pattern_log_likelihoods(topology, weighted) -
             pruning_.pattern_log_likelihoods(topology, process));
}

Value PartitionLikelihood::ancestral_states(const Value& topology, const Values& parameters) const {
  return pruning_.ancestral_states(topology, build(parameters).process);
}

}  // namespace felsen
