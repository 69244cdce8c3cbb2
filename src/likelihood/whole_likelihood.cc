#include "src/likelihood/whole_likelihood.h"

#include <algorithm>
#include <set>

#include "felsen/ad/ops.h"
#include "src/ad/lists.h"
#include "src/models/frequencies.h"
#include "src/phylo/marks.h"
#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

using ad::Value;
using ad::Values;

/// Gives the lengths a zero for each row of padding, so that one trace serves every tree.
void pad_lengths(const Value& topology, Values& parameters) {
  if (parameters.empty() || !parameters[0].defined()) return;
  const std::int64_t missing = topology.shape()[0] - parameters[0].shape()[0];
  if (missing > 0) parameters[0] = ad::concat({parameters[0], ad::zeros({missing})});
}

bool is_zero(const Value& x) {
  return !x.defined() || std::ranges::all_of(x.doubles(), [](double entry) { return entry == 0; });
}

}  // namespace

WholeLikelihood::WholeLikelihood(std::vector<Partition> partitions, const EngineOptions& options,
                                 const Warn& warn, ProcessGroup processes)
    : partitions_(std::move(partitions)),
      options_(options),
      processes_(std::move(processes)),
      threads_(options.threads) {
  if (partitions_.empty()) fail("there are no partitions");
  if (processes_.rank >= processes_.size) {
    fail("{} processes cannot have the rank {}", processes_.size, processes_.rank);
  }
  const std::vector<std::string>& taxa = partitions_[0].patterns.taxa();
  hash_ = std::hash<std::string>()(join(taxa, std::string(1, '\0')));
  table_.add(declare_branch_lengths({}));

  std::set<std::string> names;
  for (const Partition& partition : partitions_) {
    if (!names.insert(partition.name).second ||
        (partition.name.empty() && partitions_.size() > 1)) {
      fail("each partition needs a name of its own, and {} is empty or repeated",
           shown(partition.name));
    }
    if (partition.patterns.taxa() != taxa) {
      fail("the partition {} has other taxa than the first", shown(partition.name));
    }
    add(partition, warn);
  }
  hash_ += marks_;
  model_parameters_ = table_.parameters();
  model_parameters_.list().erase(model_parameters_.list().begin());
}

void WholeLikelihood::add(const Partition& partition, const Warn& warn) {
  const std::string place =
      partition.name.empty() ? "model" : "the partition " + shown(partition.name);
  const std::vector<std::string>& linked = partition.linked;
  const Warn placed = [&](const std::string& text) {
    // A linked parameter needs a value only once.
    const std::string subject(first_word(text));
    if (!table_.contains(subject) || std::ranges::count(linked, subject) == 0)
      tell(warn, "{}: {}", place, text);
  };
  at_place(place, [&] {
    const PartitionLikelihood& part = parts_.emplace_back(partition, options_, placed, processes_);
    for (const std::string& name : linked) {
      if (part.model().table().contains(name)) continue;
      fail("its model has no parameter {} to be linked{}", shown(name),
           hint_at_constant_frequencies(name));
    }
    positions_.push_back({0});
    for (const ParameterTable::Row& row : part.table().rows()) {
      positions_.back().push_back(table_.add(row, parts_.size() - 1, partition.name, linked));
      if (row.is_given && row.values != table_[positions_.back().back()].values &&
          partition.model.values.contains(row.name))
        tell(warn, "{}: its {} is not used, since that is linked to the first partition's", place,
             row.name);
    }
    marks_ = std::max(marks_, part.model().marks());
  });
  const std::size_t states = partition.patterns.state_count();
  work_ += parts_.back().share().patterns * partition.patterns.taxa().size() * states * states *
           parts_.back().model().classes();
}

std::vector<int> WholeLikelihood::marks_of(const Tree& tree, const Warn& warn) const {
  if (!uses_marks() && !warn) return {};
  std::vector<int> marks = felsen::marks_of(tree, partitions_[0].patterns);
  if (uses_marks()) {
    for (const PartitionLikelihood& part : parts_) {
      if (part.model().marks() > 1) require_marks(tree, marks, part.model().marks());
    }
    return marks;
  }
  if (std::ranges::max(marks) > 0) {
    tell(
        warn,
        "the tree's marks, such as #{}, are ignored: only the selections branch, A and A1 use them",
        std::ranges::max(marks));
  }
  return {};
}

bool WholeLikelihood::has_grid() const {
  return std::ranges::any_of(
      parts_, [](const PartitionLikelihood& part) { return part.model().has_grid(); });
}

const PartitionLikelihood& WholeLikelihood::part(std::size_t partition) const {
  if (partition >= parts_.size()) {
    fail("there is no partition {}: they are numbered from 0 to {}", partition, parts_.size() - 1);
  }
  return parts_[partition];
}

Threads WholeLikelihood::threads_for(std::size_t trees) const {
  return work_ * trees < kSmallestSharedWork ? Threads(1) : threads_;
}

void WholeLikelihood::for_each_tree(std::size_t trees,
                                    const std::function<void(std::size_t)>& task) const {
  // Processes must make their exchanges in one order.
  (processes_.size > 1 ? Threads(1) : threads_for(trees)).for_each(trees, task);
}

void WholeLikelihood::sum_over_processes(const std::vector<std::span<double>>& numbers) const {
  if (processes_.size == 1) return;
  std::vector<double> sums;
  for (const std::span<double> some : numbers) sums.insert(sums.end(), some.begin(), some.end());
  processes_.sum(sums);
  const double* next = sums.data();
  for (const std::span<double> some : numbers) {
    for (double& number : some) number = *next++;
  }
}

std::vector<SubstitutionProcess> WholeLikelihood::processes_at(const Parameters& of_models) const {
  ad::Values values = of_models.tensors();
  values.insert(values.begin(), ad::Value());
  std::vector<SubstitutionProcess> all;
  for (const PartitionLikelihood& own : parts_) {
    all.push_back(own.process(of_partition(all.size(), values), {}));
  }
  return all;
}

std::vector<ad::Values> WholeLikelihood::compute(
    Quantity quantity, const ad::Mask& marked, const Value& topology, Values parameters,
    Values direction, const std::function<bool(std::size_t)>& is_idle) const {
  pad_lengths(topology, parameters);
  pad_lengths(topology, direction);
  std::vector<Values> results(parts_.size());
  threads_for(1).for_each(parts_.size(), [&](std::size_t i) {
    if (is_idle && is_idle(i)) return;
    const ad::Mask own = of_partition(i, marked);
    results[i] = parts_[i].compute(
        quantity, own,
        ad::joined({topology}, of_partition(i, parameters),
                   direction.empty() ? Values() : ad::packed(of_partition(i, direction), own)));
  });
  return results;
}

Derivatives WholeLikelihood::differentiate(Order order, const ad::Mask& marked,
                                           const Value& topology, const Values& parameters,
                                           const Values& direction) const {
  const Quantity quantity = order == Order::kValue      ? Quantity::kValue
                            : order == Order::kGradient ? Quantity::kGradient
                                                        : Quantity::kHvp;
  // Most columns of a Hessian belong to one partition.
  const auto is_idle = [&](std::size_t partition) {
    return order == Order::kOnlyHvp &&
           std::ranges::all_of(of_partition(partition, direction), is_zero);
  };
  const std::vector<Values> terms =
      compute(quantity, marked, topology, parameters, direction, is_idle);

  Derivatives sums;
  std::vector<std::span<double>> numbers = {{&sums.value, 1}};
  const auto add_vectors = [&](std::vector<std::vector<double>>& vectors, bool are_last) {
    for (std::size_t position = 0; position < marked.size(); ++position) {
      numbers.emplace_back(
          vectors.emplace_back(marked[position] ? parameters[position].shape()[0] : 0));
    }
    for (std::size_t i = 0; i < terms.size(); ++i) {
      std::size_t next = are_last ? 1 + terms[i].size() / 2 : 1;
      for (const std::size_t position : positions_[i]) {
        if (!marked[position] || terms[i].empty()) continue;
        std::vector<double>& sum = vectors[position];
        std::transform(sum.begin(), sum.end(), terms[i][next++].doubles().begin(), sum.begin(),
                       std::plus());
      }
    }
  };
  for (const Values& own : terms) sums.value += own.empty() ? 0 : own[0].item();
  if (quantity != Quantity::kValue) add_vectors(sums.gradient, false);
  if (quantity == Quantity::kHvp) add_vectors(sums.hvp, true);

  sum_over_processes(numbers);
  sums.value = nan_as_impossible(sums.value);
  return sums;
}

Value WholeLikelihood::define(const Value& topology, Values parameters) const {
  if (processes_.size > 1) {
    throw ad::Error("a likelihood that processes share has derivatives up to the second order");
  }
  pad_lengths(topology, parameters);
  Value total = 0.0;
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    total = total + parts_[i].log_likelihood(topology, of_partition(i, parameters));
  }
  return total;
}

}  // namespace felsen
