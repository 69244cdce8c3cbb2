#include "felsen/incremental.h"

#include <array>
#include <deque>
#include <optional>
#include <utility>

#include "felsen/ad.h"
#include "src/likelihood/branch_process.h"
#include "src/likelihood/messages.h"
#include "src/likelihood/whole_likelihood.h"
#include "src/phylo/pattern_data.h"

namespace felsen {

struct IncrementalLikelihood::State {
  State(const Likelihood& likelihood, const Tree& first)
      : whole(WholeLikelihood::of(likelihood)),
        tree(first.parents(), first.lengths()),
        labels(first.labels()),
        marks(whole->marks_of(first)),
        parameters(likelihood.model_parameters()) {
    require_lengths(first);
    // A support value does not follow its clade through the edits.
    for (int node = 0; node <= first.root(); ++node) {
      if (!first.is_tip(node)) labels[node].clear();
    }
    for (std::size_t i = 0; i < whole->partitions().size(); ++i) {
      messages.emplace_back(tree, data_of(i).tips, data_of(i).taxa.numbers_of(first),
                            process_of(i, parameters));
    }
  }

  const PruningData& data_of(std::size_t partition) const {
    return PruningData::of(whole->part(partition).pruning());
  }

  /// A partition's own, after `lengths`.
  ad::Values values_of(std::size_t partition, const Parameters& of_models,
                       const ad::Value& lengths = {}) const {
    ad::Values values;
    for (const std::size_t position : whole->positions(partition)) {
      values.push_back(position == 0 ? lengths : ad::tensor(of_models.list()[position - 1].values));
    }
    return values;
  }

  BranchProcess process_of(std::size_t partition, const Parameters& of_models) const {
    const SubstitutionProcess process = whole->part(partition).process(
        values_of(partition, of_models),
        marks.empty() ? ad::Value() : ad::indices({marks.begin(), marks.end()}));
    require_finite(process);
    return on_branches(process, tree, data_of(partition));
  }

  /// What a correction for constant sites takes off, with its derivatives in the branch above
  /// `node` if there is one. It is computed on the whole tree.
  kernels::Slopes log_condition(std::size_t partition, std::optional<int> node) const {
    const PartitionLikelihood& part = whole->part(partition);
    if (!part.is_conditioned()) return {};

    const Tree now = tree.tree(labels);
    const auto of_lengths = [&](const ad::Values& lengths) {
      return part.log_condition(with_marks(part.pruning().topology(now), marks),
                                values_of(partition, parameters, lengths[0]));
    };
    const ad::Value lengths = ad::tensor(now.lengths());
    if (!node) return {of_lengths({lengths}).item()};
    const auto [first, second] = ad::jvp(ad::value_and_grad(of_lengths), {lengths},
                                         {scatter(ad::zeros(lengths.shape()), *node, 1.0)});
    return {first[0].item(), first[1].doubles()[*node], second[1].doubles()[*node]};
  }

  /// Adds up what `measure` gives for each partition's messages and weights.
  template <class Measure>
  BranchDerivatives total(const Measure& measure, std::optional<int> derived_in = {}) {
    for (const int node : tree.take_edited()) {
      for (Messages& own : messages) own.mark_stale(node);
    }
    std::array<double, 3> sums{};
    for (std::size_t i = 0; i < messages.size(); ++i) {
      const PatternData& patterns = PatternData::of(data_of(i).patterns);
      const kernels::Slopes own = measure(messages[i], patterns.weights);
      const kernels::Slopes condition = log_condition(i, derived_in);
      sums[0] += own.value + patterns.total_log_scale() - condition.value;
      sums[1] += own.first - condition.first;
      sums[2] += own.second - condition.second;
    }
    whole->processes().sum(sums);
    return {nan_as_impossible(sums[0]), sums[1], sums[2]};
  }

  const std::shared_ptr<const WholeLikelihood> whole;
  EditableTree tree;
  std::vector<std::string> labels;
  /// If the models use them. Each stays with the node below it.
  std::vector<int> marks;
  Parameters parameters;
  /// If the proposal has others.
  std::optional<Parameters> accepted_parameters;
  /// For each partition.
  std::deque<Messages> messages;
  /// Unless something has changed since it was computed.
  std::optional<double> value;
  double accepted_value = 0;
};

IncrementalLikelihood::IncrementalLikelihood(const Alignment& alignment, const Tree& tree,
                                             const Model& model, const Warn& warn)
    : IncrementalLikelihood(sharing(Likelihood(alignment, tree, model, {}, warn), tree)) {}

IncrementalLikelihood::IncrementalLikelihood(const std::vector<Partition>& partitions,
                                             const Tree& tree, const Warn& warn)
    : IncrementalLikelihood(sharing(Likelihood(partitions, {}, warn), tree)) {}

IncrementalLikelihood IncrementalLikelihood::sharing(const Likelihood& likelihood,
                                                     const Tree& tree) {
  IncrementalLikelihood made(std::make_unique<State>(likelihood, tree));
  made.accept();
  return made;
}

IncrementalLikelihood::IncrementalLikelihood(std::unique_ptr<State> state)
    : state_(std::move(state)) {}
IncrementalLikelihood::IncrementalLikelihood(IncrementalLikelihood&&) noexcept = default;
IncrementalLikelihood& IncrementalLikelihood::operator=(IncrementalLikelihood&&) noexcept = default;
IncrementalLikelihood::~IncrementalLikelihood() = default;

double IncrementalLikelihood::log_likelihood() {
  const auto at_root = [](Messages& messages, std::span<const double> weights) {
    return kernels::Slopes{messages.log_likelihood(weights)};
  };
  if (!state_->value) state_->value = state_->total(at_root).log_likelihood;
  return *state_->value;
}

BranchDerivatives IncrementalLikelihood::derivatives(int node) {
  parent(node);
  const auto on_branch = [&](Messages& messages, std::span<const double> weights) {
    return messages.slopes_above(node, weights);
  };
  return state_->total(on_branch, node);
}

// The subtree goes from each target to the next, so only the messages between them are stale.
std::vector<double> IncrementalLikelihood::regraft_scores(int subtree,
                                                          const std::vector<int>& targets,
                                                          double share) {
  EditableTree& tree = state_->tree;
  std::vector<int> branches;
  for (const int onto : targets) {
    tree.require_regraft(subtree, onto, share);
    branches.push_back(tree.after_pruning(subtree, onto));
  }

  const auto on_branch = [&](Messages& messages, std::span<const double> weights) {
    return kernels::Slopes{messages.log_likelihood_above(subtree, weights)};
  };
  const std::size_t edits = tree.edit_count();
  std::vector<double> scores;
  for (const int onto : branches) {
    tree.regraft(subtree, onto, share);
    scores.push_back(state_->total(on_branch).log_likelihood);
  }
  tree.undo_to(edits);
  state_->value.reset();
  // Without a proposal, the accepted messages are valid again.
  if (edits == 0 && !state_->accepted_parameters) reject();
  return scores;
}

void IncrementalLikelihood::accept() {
  state_->accepted_value = log_likelihood();
  state_->tree.accept();
  state_->accepted_parameters.reset();
  for (Messages& messages : state_->messages) messages.accept();
}

void IncrementalLikelihood::reject() {
  state_->value = state_->accepted_value;
  state_->tree.undo_to(0);
  state_->tree.take_edited();
  if (state_->accepted_parameters) {
    state_->parameters = *std::exchange(state_->accepted_parameters, std::nullopt);
  }
  for (Messages& messages : state_->messages) messages.reject();
}

void IncrementalLikelihood::set_length(int node, double length) {
  state_->tree.set_length(node, length);
  state_->value.reset();
}

void IncrementalLikelihood::swap_subtrees(int a, int b) {
  state_->tree.swap_subtrees(a, b);
  state_->value.reset();
}

void IncrementalLikelihood::regraft(int subtree, int onto, double share) {
  state_->tree.regraft(subtree, onto, share);
  state_->value.reset();
}

bool IncrementalLikelihood::can_swap_subtrees(int a, int b) const {
  return state_->tree.can_swap(a, b);
}

bool IncrementalLikelihood::can_regraft(int subtree, int onto) const {
  return state_->tree.obstacle_to_regraft(subtree, onto).empty();
}

void IncrementalLikelihood::set_parameter(std::string_view name, std::span<const double> values) {
  Parameters changed = state_->parameters;
  const auto [position, first, count] = changed.select(name);
  Parameter& parameter = changed.list()[position];
  if (count == 1 && values.size() == 1) {
    parameter.values[first] = values[0];
    parameter.validate();
  } else {
    assign(parameter, values);
  }
  std::vector<std::pair<std::size_t, BranchProcess>> processes;
  for (std::size_t i = 0; i < state_->messages.size(); ++i) {
    if (std::ranges::count(state_->whole->positions(i), position + 1) == 0) continue;
    processes.emplace_back(i, state_->process_of(i, changed));
  }
  for (auto& [partition, process] : processes)
    state_->messages[partition].set_process(std::move(process));
  Parameters before = std::exchange(state_->parameters, std::move(changed));
  if (!state_->accepted_parameters) state_->accepted_parameters = std::move(before);
  state_->value.reset();
}

int IncrementalLikelihood::root() const { return state_->tree.root(); }
int IncrementalLikelihood::parent(int node) const { return state_->tree.parent(node); }
double IncrementalLikelihood::length(int node) const { return state_->tree.length(node); }
Tree IncrementalLikelihood::tree() const {
  return state_->tree.tree(state_->labels).with_marks(state_->marks);
}
const Parameters& IncrementalLikelihood::parameters() const { return state_->parameters; }

std::span<const int> IncrementalLikelihood::children(int node) const {
  return state_->tree.children(node);
}

}  // namespace felsen
