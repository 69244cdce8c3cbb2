#include "src/likelihood/partition_likelihood.h"

#include <numeric>

#include "felsen/ad.h"
#include "felsen/ad/ops.h"
#include "src/likelihood/topology.h"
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

Values of_model(const Values& parameters) { return {parameters.begin() + 1, parameters.end()}; }

/// With their share of the invariant sites.
SubstitutionProcess some_categories(const SubstitutionProcess& all, const Value& categories) {
  SubstitutionProcess some = all;
  for (Value* each : {&some.matrix, &some.rates, &some.weights}) {
    if (each->rank() > 0 && each->shape()[each->rank() - 1] > 1)
      *each = gather_along(*each, categories, -1);
  }
  if (all.frequencies.rank() > 1) some.frequencies = gather(all.frequencies, categories);
  if (all.invariant.defined())
    some.invariant = sum(some.root(), 0) * (sum(all.invariant) / sum(all.weights));
  return some;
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

SubstitutionProcess PartitionLikelihood::at_relative_rate(SubstitutionProcess process,
                                                          const Values& parameters) const {
  if (const auto rate = table_.first_with(Role::kRelativeRate)) {
    process.rates = process.rates * parameters[1 + *rate];
  }
  return process;
}

SubstitutionProcess PartitionLikelihood::process(const Values& parameters,
                                                 const Value& marks) const {
  return at_relative_rate(model_(of_model(parameters), marks), parameters);
}

PartitionLikelihood::Operands PartitionLikelihood::operands(const Value& topology,
                                                            const Values& parameters) const {
  const MarkedEdges tree(topology);
  return {tree.edges, process(parameters, tree.marks).along(parameters[0])};
}

Value PartitionLikelihood::log_condition(const Operands& operands) const {
  const auto& [edges, along] = operands;
  if (constant_sites_)
    return -sum(constant_sites_->counts() * constant_sites_->log_likelihoods(edges, along));
  const std::vector<double>& weights = pruning_.patterns().weights();
  return std::reduce(weights.begin(), weights.end()) *
         variable_sites_.value().log_probability(edges, along);
}

Value PartitionLikelihood::log_condition(const Value& topology, const Values& parameters) const {
  return log_condition(operands(topology, parameters));
}

Value PartitionLikelihood::log_likelihood(const Value& topology, const Values& parameters) const {
  const Operands own = operands(topology, parameters);
  const Value total = pruning_.log_likelihood(own.edges, own.process);
  return is_conditioned() ? total - log_condition(own) : total;
}

Value PartitionLikelihood::pattern_log_likelihoods(const Value& topology,
                                                   const Values& parameters) const {
  const auto [edges, along] = operands(topology, parameters);
  Value each = pruning_.pattern_log_likelihoods(edges, along);
  if (!variable_sites_) return each;
  const Value conditioned = each - variable_sites_->log_probability(edges, along);
  return where(each > -kInfinity, conditioned, each);
}

// Weighting each category by its rate turns the likelihood into itself times the mean rate.
Value PartitionLikelihood::pattern_rates(const Value& topology, const Values& parameters) const {
  const auto [edges, along] = operands(topology, parameters);
  const Value rates = model_(of_model(parameters)).rates;
  const Process weighted{along.transitions, along.root * expand_dims(rates, 1), {}};
  return exp(pruning_.pattern_log_likelihoods(edges, weighted) -
             pruning_.pattern_log_likelihoods(edges, along));
}

Value PartitionLikelihood::class_terms(const Value& edges, const SubstitutionProcess& process,
                                       std::int64_t classes, const Value& lengths) const {
  const auto of_class = [&](const Values& categories) {
    return Values{pruning_.pattern_log_likelihoods(
        edges, some_categories(process, categories[0]).along(lengths))};
  };
  const std::int64_t all = process.weights.shape()[0];
  return transpose(ad::map(of_class, {reshape(ad::arange(all), {classes, all / classes})})[0]);
}

std::pair<Value, MixtureGrid> PartitionLikelihood::grid(const Value& topology,
                                                        const Values& parameters) const {
  const ad::RunEagerly eagerly(engine_ == Engine::kEager);
  const MarkedEdges tree(topology);
  auto [process, mixtures] = model_.grid(of_model(parameters), tree.marks);
  const std::int64_t categories =
      model_(of_model(parameters)).weights.shape()[0] / model_.classes();
  return {class_terms(tree.edges, at_relative_rate(process, parameters),
                      process.weights.shape()[0] / categories, parameters[0]),
          std::move(mixtures)};
}

}  // namespace felsen
