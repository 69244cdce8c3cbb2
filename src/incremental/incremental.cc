#include "felsen/incremental.h"

#include <algorithm>
#include <deque>
#include <optional>

#include "felsen/ad/ops.h"
#include "src/incremental/editable_tree.h"
#include "src/kernels/exponential.h"
#include "src/kernels/message_store.h"
#include "src/likelihood/native.h"
#include "src/likelihood/partition_likelihood.h"
#include "src/likelihood/topology.h"
#include "src/models/parameter_lists.h"
#include "src/phylo/pattern_data.h"
#include "src/phylo/statistics.h"

namespace felsen {
namespace {

/// The transition matrices of this many nodes are made at once.
constexpr std::size_t kNodesAtOnce = 64;

/// One partition's model at its current values.
struct Rates {
  /// One vector for each of its parameters.
  ad::Values values;
  std::vector<double> matrix;
  std::vector<double> of_categories;
  std::vector<double> root;
  /// For each pattern.
  std::vector<double> invariant;
};

class Part {
 public:
  Part(const Partition& partition, const Tree& tree)
      : likelihood_(partition, {}, {}),
        tips_(tips_of(partition.patterns)),
        taxa_(TaxonNumbers(partition.patterns.taxa()).numbers_of(tree)),
        constant_partials_(constant_partials(partition.patterns)),
        log_scale_(PatternData::of(partition.patterns).total_log_scale()) {
    rates_ = rates_at(tensors_of(likelihood_.parameters()));
    store_.emplace(tips_, rates_.of_categories.size(), tree.root() + 1);
  }

  /// Does nothing unless the parameter is one of this partition's.
  void set_parameter(const Parameter& parameter) {
    const std::vector<Parameter>& own = likelihood_.parameters();
    const auto found = std::ranges::find(own, parameter.name, &Parameter::name);
    if (found == own.end()) return;
    ad::Values values = rates_.values;
    values[found - own.begin()] = ad::tensor(parameter.values);
    Rates before = std::exchange(rates_, rates_at(std::move(values)));
    if (!accepted_rates_) accepted_rates_ = std::move(before);
    is_all_affected_ = true;
  }

  double log_likelihood(const EditableTree& tree, const std::vector<int>& affected) {
    if (!is_all_affected_ && affected.empty()) return value_;
    const std::vector<int> all = is_all_affected_ ? tree.all_from_below() : std::vector<int>();
    std::span<const int> below = is_all_affected_ ? all : affected;
    below = below.first(below.size() - 1);
    for (std::size_t first = 0; first < below.size(); first += kNodesAtOnce) {
      update(tree, below.subspan(first, std::min(kNodesAtOnce, below.size() - first)));
    }
    value_ = store_->finish(tree.root(), scattered(tree.children(tree.root())), rates_.root,
                            rates_.invariant, likelihood_.pruning().patterns().weights());
    value_ += log_scale_;
    if (likelihood_.is_conditioned()) value_ -= correction(tree.tree());
    is_all_affected_ = false;
    return value_;
  }

  void accept() {
    store_->accept();
    accepted_rates_.reset();
    accepted_value_ = value_;
  }

  void reject() {
    store_->reject();
    if (accepted_rates_) rates_ = *std::exchange(accepted_rates_, std::nullopt);
    value_ = accepted_value_;
    is_all_affected_ = false;
  }

 private:
  Rates rates_at(ad::Values values) const {
    const SiteRates site = likelihood_.rates_at(values);
    require_finite(site);
    const std::size_t patterns = likelihood_.pruning().patterns().size();
    Rates rates{std::move(values), site.rate_matrix.to_vector(), site.rates.to_vector(),
                site.root().to_vector(), std::vector<double>(patterns)};
    if (site.invariant.defined()) {
      const ad::Value partials = ad::tensor(
          constant_partials_, {std::ssize(rates.invariant), site.frequencies.shape()[0]});
      rates.invariant = sum(partials * site.invariant_states(), 1).to_vector();
    }
    return rates;
  }

  void update(const EditableTree& tree, std::span<const int> nodes) {
    lengths_.clear();
    for (const int node : nodes) {
      for (const double rate : rates_.of_categories) lengths_.push_back(tree.length(node) * rate);
    }
    matrices_.resize(lengths_.size() * rates_.matrix.size());
    kernels::exponentiate({.has_tangents = false,
                           .states = tips_.states,
                           .count = lengths_.size(),
                           .rates = kernels::plain(rates_.matrix.data()),
                           .lengths = kernels::plain(lengths_.data()),
                           .matrices = kernels::plain(matrices_.data())});
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      const double* matrices = matrices_.data() + i * matrices_.size() / nodes.size();
      const std::span<const int> children = tree.children(nodes[i]);
      children.empty() ? store_->update_tip(nodes[i], taxa_[nodes[i]], matrices)
                       : store_->update(nodes[i], scattered(children), matrices);
    }
  }

  double correction(const Tree& tree) const {
    ad::Values parameters = rates_.values;
    parameters.insert(parameters.begin(), ad::tensor(tree.lengths()));
    return likelihood_.log_condition(likelihood_.pruning().topology(tree), parameters).item();
  }

  const PartitionLikelihood likelihood_;
  const kernels::TipData tips_;
  /// By node.
  const std::vector<std::int64_t> taxa_;
  const std::vector<double> constant_partials_;
  const double log_scale_;
  Rates rates_;
  /// If the proposal has others.
  std::optional<Rates> accepted_rates_;
  std::optional<kernels::MessageStore> store_;
  bool is_all_affected_ = true;
  double value_ = 0;
  double accepted_value_ = 0;
  std::vector<double> lengths_;
  std::vector<double> matrices_;
};

}  // namespace

struct IncrementalLikelihood::State {
  EditableTree tree;
  Parameters parameters;
  std::optional<Parameters> accepted_parameters;
  std::deque<Part> parts;
};

IncrementalLikelihood::IncrementalLikelihood(const Alignment& alignment, const Tree& tree,
                                             const Model& model, const Warn& warn)
    : IncrementalLikelihood({whole_partition(alignment, tree, model, warn)}, tree, warn) {}

IncrementalLikelihood::IncrementalLikelihood(const std::vector<Partition>& partitions,
                                             const Tree& tree, const Warn& warn)
    : state_(std::make_unique<State>(EditableTree(tree),
                                     Likelihood(partitions, {}, warn).model_parameters())) {
  for (const Partition& partition : partitions) state_->parts.emplace_back(partition, tree);
  accept();
}

IncrementalLikelihood::IncrementalLikelihood(IncrementalLikelihood&&) noexcept = default;
IncrementalLikelihood& IncrementalLikelihood::operator=(IncrementalLikelihood&&) noexcept = default;
IncrementalLikelihood::~IncrementalLikelihood() = default;

double IncrementalLikelihood::log_likelihood() {
  const std::vector<int> affected = state_->tree.take_affected();
  double total = 0;
  for (Part& part : state_->parts) total += part.log_likelihood(state_->tree, affected);
  return nan_as_impossible(total);
}

void IncrementalLikelihood::accept() {
  log_likelihood();
  state_->tree.accept();
  state_->accepted_parameters.reset();
  for (Part& part : state_->parts) part.accept();
}

void IncrementalLikelihood::reject() {
  state_->tree.reject();
  if (state_->accepted_parameters) {
    state_->parameters = *std::exchange(state_->accepted_parameters, std::nullopt);
  }
  for (Part& part : state_->parts) part.reject();
}

void IncrementalLikelihood::set_length(int node, double length) {
  state_->tree.set_length(node, length);
}

void IncrementalLikelihood::swap_subtrees(int a, int b) { state_->tree.swap_subtrees(a, b); }

void IncrementalLikelihood::regraft(int subtree, int onto, double share) {
  state_->tree.regraft(subtree, onto, share);
}

void IncrementalLikelihood::set_parameter(std::string_view name, std::span<const double> values) {
  Parameters changed = state_->parameters;
  Parameter& parameter = changed.list()[changed.select(name).position];
  assign(parameter, values);
  for (Part& part : state_->parts) part.set_parameter(parameter);
  Parameters before = std::exchange(state_->parameters, std::move(changed));
  if (!state_->accepted_parameters) state_->accepted_parameters = std::move(before);
}

int IncrementalLikelihood::root() const { return state_->tree.root(); }
int IncrementalLikelihood::parent(int node) const { return state_->tree.parent(node); }
double IncrementalLikelihood::length(int node) const { return state_->tree.length(node); }
Tree IncrementalLikelihood::tree() const { return state_->tree.tree(); }
const Parameters& IncrementalLikelihood::parameters() const { return state_->parameters; }

std::span<const int> IncrementalLikelihood::children(int node) const {
  return state_->tree.children(node);
}

}  // namespace felsen
