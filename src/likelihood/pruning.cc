#include "felsen/pruning.h"

#include <algorithm>

#include "felsen/ad/function.h"
#include "felsen/ad/ops.h"
#include "src/ad/ops/derivatives.h"
#include "src/ad/value_state.h"
#include "src/likelihood/native.h"
#include "src/likelihood/topology.h"
#include "src/phylo/pattern_data.h"
#include "src/phylo/statistics.h"

namespace felsen {

using ad::Value;

struct Pruning::State {
  State(SitePatterns patterns, const EngineOptions& options)
      : engine(options.engine),
        data(std::make_shared<const PruningData>(std::move(patterns), Threads(options.threads))),
        taxa(data->patterns.taxa()),
        weights(ad::tensor(data->patterns.weights())),
        constant_states(ad::tensor(constant_partials(data->patterns),
                                   {weights.shape()[0], data->patterns.state_count()})) {}

  PruningOperands operands(const Value& topology, const Process& process) const {
    const Value invariant =
        process.invariant.defined()
            ? squeeze(matmul(constant_states, expand_dims(process.invariant, 1)), 1)
            : ad::zero_derivative(weights);
    require_pruning_operands(data->patterns, ad::types_of(ad::Values{topology, process.transitions,
                                                                     process.root, invariant}));
    return {topology, process.transitions, process.root, invariant};
  }

  Engine engine;
  std::shared_ptr<const PruningData> data;
  TaxonNumbers taxa;
  Value weights;
  /// See `constant_partials`.
  Value constant_states;
};

Pruning::Pruning(SitePatterns patterns, const EngineOptions& options)
    : state_(std::make_shared<const State>(std::move(patterns), options)) {}

const SitePatterns& Pruning::patterns() const { return state_->data->patterns; }

Value Pruning::topology(const Tree& tree, int rows) const {
  std::vector<std::int64_t> edges = state_->taxa.edges_of(tree);
  const std::int64_t padded = std::max(rows, tree.branch_count());
  edges.resize(3 * padded, -1);
  return ad::indices(edges, {padded, 3});
}

Value Pruning::pattern_log_likelihoods(const Value& topology, const Process& process) const {
  const PruningOperands operands = state_->operands(topology, process);
  const auto by_loops = [&] {
    const ad::RunEagerly eagerly(state_->engine == Engine::kEager);
    return state_->data->loops().log_likelihoods(operands);
  };
  const Value each = state_->engine == Engine::kNative
                         ? native_log_likelihoods(state_->data, operands)
                         : by_loops();
  const std::vector<double>& log_scales = PatternData::of(patterns()).log_scales;
  return log_scales.empty() ? each : each + ad::tensor(log_scales);
}

Value Pruning::log_likelihood(const Value& topology, const Process& process) const {
  if (state_->engine != Engine::kNative) {
    return sum(pattern_log_likelihoods(topology, process) * state_->weights);
  }
  return native_log_likelihood(state_->data, state_->operands(topology, process), state_->weights) +
         PatternData::of(patterns()).total_log_scale();
}

Value Pruning::ancestral_states(const Value& topology, const Process& process) const {
  const ad::RunEagerly eagerly(state_->engine == Engine::kEager);
  const auto [states, inverse_likelihoods] =
      state_->data->loops().posteriors(state_->operands(topology, process));
  if (!process.invariant.defined()) return states;
  return states + state_->constant_states * process.invariant * expand_dims(inverse_likelihoods, 1);
}

}  // namespace felsen
