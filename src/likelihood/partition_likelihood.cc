#include "src/likelihood/partition_likelihood.h"

#include <numeric>

#include "felsen/ad/ops.h"
#include "src/phylo/pattern_data.h"
#include "src/phylo/statistics.h"
#include "src/support/fail.h"

namespace felsen {

using ad::Value;
using ad::Values;

namespace {

kernels::PatternRange share_of(std::size_t patterns, const ProcessGroup& processes) {
  const std::size_t first = patterns * processes.rank / processes.size;
  return {first, patterns * (processes.rank + 1) / processes.size - first};
}

}  // namespace

PartitionLikelihood::PartitionLikelihood(const Partition& partition, const EngineOptions& options,
                                         const Warn& warn, const ProcessGroup& processes)
    : model_(partition.model, partition.patterns.alphabet(),
             {[&] { return count_states(partition.patterns); },
              [&] { return constant_share(partition.patterns); }},
             warn),
      table_(model_.table()),
      share_(share_of(partition.patterns.size(), processes)),
      pruning_(processes.size == 1
                   ? partition.patterns
                   : some_patterns(partition.patterns, share_.first_pattern, share_.patterns),
               options),
      engine_(options.engine) {
  if (partition.model.has_lewis_correction) variable_sites_.emplace(partition.patterns, options);
  if (const std::vector<double>& counts = partition.model.constant_sites; !counts.empty()) {
    if (variable_sites_) fail("Lewis's correction cannot go with a number of constant sites");
    constant_sites_.emplace(counts, partition.patterns, options);
    if (processes.rank > 0) constant_sites_.reset();
  }
  if (partition.name.empty()) return;
  const Declaration rate = declare_relative_rate();
  table_.add(rate);
  table_.give(rate.name, std::span(&partition.relative_rate, 1));
}

SubstitutionProcess PartitionLikelihood::process_of_model(const Values& parameters) const {
  return model_({parameters.begin() + 1, parameters.end()});
}

SubstitutionProcess PartitionLikelihood::process(const Values& parameters) const {
  SubstitutionProcess own = process_of_model(parameters);
  if (const auto rate = table_.first_with(Role::kRelativeRate)) {
    own.rates = own.rates * parameters[1 + *rate];
  }
  return own;
}

Value PartitionLikelihood::log_condition(const Value& topology, const Process& process) const {
  if (constant_sites_) {
    return -sum(constant_sites_->counts() * constant_sites_->log_likelihoods(topology, process));
  }
  const std::vector<double>& weights = pruning_.patterns().weights();
  return std::reduce(weights.begin(), weights.end()) *
         variable_sites_.value().log_probability(topology, process);
}

Value PartitionLikelihood::log_condition(const Value& topology, const Values& parameters) const {
  return log_condition(topology, process(parameters).along(parameters[0]));
}

Value PartitionLikelihood::log_likelihood(const Value& topology, const Values& parameters) const {
  const Process along = process(parameters).along(parameters[0]);
  const Value total = pruning_.log_likelihood(topology, along);
  return is_conditioned() ? total - log_condition(topology, along) : total;
}

Value PartitionLikelihood::pattern_log_likelihoods(const Value& topology,
                                                   const Values& parameters) const {
  const Process along = process(parameters).along(parameters[0]);
  Value each = pruning_.pattern_log_likelihoods(topology, along);
  if (!variable_sites_) return each;
  const Value conditioned = each - variable_sites_->log_probability(topology, along);
  return where(each > -kInfinity, conditioned, each);
}

// Weighting each category by its rate turns the likelihood into itself times the mean rate.
Value PartitionLikelihood::pattern_rates(const Value& topology, const Values& parameters) const {
  const Process along = process(parameters).along(parameters[0]);
  const Value rates = process_of_model(parameters).rates;
  const Process weighted{along.transitions, along.root * expand_dims(rates, 1), {}};
  return exp(pruning_.pattern_log_likelihoods(topology, weighted) -
             pruning_.pattern_log_likelihoods(topology, along));
}

}  // namespace felsen
