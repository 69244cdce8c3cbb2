#include "src/likelihood/branch_process.h"

#include <memory>

#include "felsen/ad/ops.h"
#include "src/kernels/exponential.h"
#include "src/models/matrices.h"

namespace felsen {
namespace {

class BranchRates {
 public:
  BranchRates(const SubstitutionProcess& process, std::size_t states)
      : states_(states),
        classes_(process.weights.doubles().size()),
        matrices_(with_zero_row_sums(process.rate_matrices).to_vector()),
        choices_(process.matrix.integers().begin(), process.matrix.integers().end()),
        rates_(process.rates.to_vector()) {
    if (process.changes.defined()) changes_.emplace(process.changes.integers(), states);
  }

  void write_transitions(const EditableTree& tree, std::span<const int> nodes, double* out) const {
    std::vector<double> lengths;
    std::vector<std::int64_t> choices;
    lengths.reserve(nodes.size() * classes_);
    choices.reserve(nodes.size() * classes_);
    for (const int node : nodes) {
      for (std::size_t i = 0; i < classes_; ++i) {
        lengths.push_back(tree.length(node) * entry_of(rates_, node, i));
        choices.push_back(entry_of(choices_, node, i));
      }
    }
    kernels::exponentiate({.has_tangents = false,
                           .states = states_,
                           .count = lengths.size(),
                           .rates = kernels::plain(matrices_.data()),
                           .lengths = kernels::plain(lengths.data()),
                           .matrices = kernels::plain(out),
                           .changes = changes_ ? &*changes_ : nullptr},
                          matrices_.size() / (states_ * states_), choices);
  }

  std::vector<double> above(int node) const {
    std::vector<double> scaled;
    const std::size_t size = states_ * states_;
    for (std::size_t i = 0; i < classes_; ++i) {
      const std::span matrix =
          std::span(matrices_).subspan(entry_of(choices_, node, i) * size, size);
      for (const double rate : matrix) scaled.push_back(rate * entry_of(rates_, node, i));
    }
    return scaled;
  }

 private:
  /// From a list that is `[branch][class]`, `[class]` or one for all.
  template <class T>
  T entry_of(const std::vector<T>& list, int node, std::size_t i) const {
    return list[(node * classes_ + i) % list.size()];
  }

  std::size_t states_;
  std::size_t classes_;
  std::vector<double> matrices_;
  std::vector<std::int64_t> choices_;
  std::vector<double> rates_;
  std::optional<kernels::Entries> changes_;
};

}  // namespace

BranchProcess on_branches(const SubstitutionProcess& process, const EditableTree& tree,
                          const PruningData& data) {
  const auto rates = std::make_shared<const BranchRates>(process, data.tips.states);
  return {process.root().to_vector(),
          process.invariant.defined() ? sum(data.constant_states * process.invariant, 1).to_vector()
                                      : std::vector<double>(data.patterns.size()),
          [rates, &tree](std::span<const int> nodes, double* matrices) {
            rates->write_transitions(tree, nodes, matrices);
          },
          [rates](int node) { return rates->above(node); }};
}

}  // namespace felsen
