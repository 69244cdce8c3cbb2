#include "felsen/pruning.h"

#include <fmt/core.h>

#include <algorithm>

#include "felsen/ad/function.h"
#include "felsen/ad/ops.h"
#include "src/ad/ops/derivatives.h"
#include "src/ad/value_state.h"
#include "src/likelihood/ancestral_states.h"
#include "src/likelihood/native.h"
#include "src/phylo/pattern_data.h"

namespace felsen {

using ad::DType;
using ad::Value;

namespace {

void require_shapes(const SitePatterns& patterns, const ad::Types& types) {
  const std::int64_t states = patterns.state_count();
  const std::int64_t rows = types[0].shape.rank() == 2 ? types[0].shape[0] : 0;
  const std::int64_t categories = types[2].shape.rank() == 2 ? types[2].shape[0] : 0;
  const ad::Types wanted = {{DType::kI64, {rows, 3}},
                            {DType::kF64, {rows, categories, states, states}},
                            {DType::kF64, {categories, states}}};
  if (types != wanted || rows < std::ssize(patterns.taxa()) || categories < 1) {
    throw ad::Error(
        fmt::format("pruning{0}: {1} taxa of {2} states need a topology i64[rows,3], transitions "
                    "f64[rows,categories,{2},{2}] and a root f64[categories,{2}]",
                    to_string(types), patterns.taxa().size(), states));
  }
}

}  // namespace

struct Pruning::State {
  State(const SitePatterns& site_patterns, const EngineOptions& options)
      : patterns(site_patterns),
        engine(options.engine),
        data(std::make_shared<const PruningData>(patterns, Threads(options.threads))),
        weights(ad::tensor(patterns.weights())),
        partials(ad::tensor(
            PatternData::of(patterns).partials,
            {static_cast<std::int64_t>(data->tips.row_count()), patterns.state_count()})) {}

  Value constant_states() const {
    return has_other_partials ? data->loops().constant_states(partials) : data->constant_states;
  }

  PruningOperands operands(const Value& topology, const Process& process) const {
    require_shapes(patterns, ad::types_of(ad::Values{topology, process.transitions, process.root}));
    const Value invariant =
        process.invariant.defined()
            ? squeeze(matmul(constant_states(), expand_dims(process.invariant, 1)), 1)
            : ad::zero_derivative(DType::kF64, weights.shape());
    return {topology, process.transitions, process.root, invariant, partials};
  }

  /// What scaling the partials took from each pattern. Most often there is none.
  const std::vector<double>& log_scales() const {
    return PatternData::of(data->patterns).log_scales;
  }

  SitePatterns patterns;
  Engine engine;
  std::shared_ptr<const PruningData> data;
  Value weights;
  Value partials;
  bool has_other_partials = false;
};

const PruningData& PruningData::of(const Pruning& pruning) { return *pruning.state_->data; }

Pruning::Pruning(SitePatterns patterns, const EngineOptions& options)
    : state_(std::make_shared<const State>(std::move(patterns), options)) {}

const SitePatterns& Pruning::patterns() const { return state_->patterns; }

const Value& Pruning::partials() const { return state_->partials; }

Pruning Pruning::with_partials(const Value& partials) const {
  const ad::Type each{
      DType::kF64,
      {std::ssize(patterns().taxa()), std::ssize(patterns().weights()), patterns().state_count()}};
  if (partials.type() != each && partials.type() != state_->partials.type()) {
    throw ad::Error(fmt::format("with_partials: they must be {} or {}, and are {}", to_string(each),
                                to_string(state_->partials.type()), to_string(partials.type())));
  }
  State state = *state_;
  state.has_other_partials = true;
  state.partials = partials;
  if (partials.type() == each) {
    state.data = state.data->with_a_row_each();
    state.partials = reshape(partials, {each.shape[0] * each.shape[1], each.shape[2]});
  }
  Pruning other = *this;
  other.state_ = std::make_shared<const State>(std::move(state));
  return other;
}

Pruning Pruning::with_weights(const Value& weights) const {
  if (weights.type() != state_->weights.type()) {
    throw ad::Error(fmt::format("with_weights: they must be {}, and are {}",
                                to_string(state_->weights.type()), to_string(weights.type())));
  }
  State state = *state_;
  state.weights = weights;
  Pruning other = *this;
  other.state_ = std::make_shared<const State>(std::move(state));
  return other;
}

Value Pruning::topology(const Tree& tree, int rows) const {
  std::vector<std::int64_t> edges = state_->data->taxa.edges_of(tree);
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
  return state_->log_scales().empty() ? each : each + ad::tensor(state_->log_scales());
}

Value Pruning::log_likelihood(const Value& topology, const Process& process) const {
  const Value& weights = state_->weights;
  if (state_->engine != Engine::kNative) {
    return sum(pattern_log_likelihoods(topology, process) * weights);
  }
  const Value total =
      native_log_likelihood(state_->data, state_->operands(topology, process), weights);
  return state_->log_scales().empty() ? total
                                      : total + sum(ad::tensor(state_->log_scales()) * weights);
}

Value Pruning::ancestral_states(const Value& topology, const Process& process) const {
  const PruningOperands operands = state_->operands(topology, process);
  const ad::RunEagerly eagerly(state_->engine == Engine::kEager);
  const auto [states, inverse_likelihoods] = state_->engine == Engine::kNative
                                                 ? native_posteriors(state_->data, operands)
                                                 : state_->data->loops().posteriors(operands);
  if (!process.invariant.defined()) return states;
  return states +
         state_->constant_states() * process.invariant * expand_dims(inverse_likelihoods, 1);
}

}  // namespace felsen
