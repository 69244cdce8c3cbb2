#include "tools/bench/peers.h"

#include <algorithm>
#include <set>

#include "src/kernels/binary_tree.h"
#include "src/support/fail.h"

namespace felsen::bench {

PeerTree::PeerTree(const Workload& workload, const Tree& tree) {
  const int taxa = static_cast<int>(workload.patterns.taxa().size());
  const auto nodes =
      kernels::binary_tree(Pruning(workload.patterns).topology(tree).integers(), taxa);
  const auto matrix = [&](int i) {
    return nodes[i].branch < 0 ? tree.branch_count() : nodes[i].branch;
  };
  std::vector<int> numbers;
  for (const kernels::BinaryNode& node : nodes) {
    if (node.is_tip()) {
      numbers.push_back(node.taxon() == kernels::kNoTaxon ? taxa : node.taxon());
      continue;
    }
    numbers.push_back(taxa + 1 + static_cast<int>(joins.size()));
    joins.push_back({numbers.back(), numbers[node.left], matrix(node.left), numbers[node.right],
                     matrix(node.right)});
  }
}

PeerProblem::PeerProblem(const Workload& workload)
    : patterns(workload.patterns),
      tips(static_cast<int>(patterns.taxa().size()) + 1),
      states(patterns.state_count()) {
  for (const Tree& tree : workload.trees) {
    joins = std::max(joins, static_cast<int>(PeerTree(workload, tree).joins.size()));
    matrices = std::max(matrices, tree.branch_count() + 1);
  }
  std::set<std::uint64_t> sets;
  for (int tip = 0; tip < tips; ++tip) {
    for (std::size_t i = 0; i < patterns.size(); ++i) sets.insert(state_set(tip, i));
  }
  state_sets.assign(sets.begin(), sets.end());
  const Likelihood likelihood = workload.likelihood();
  const SubstitutionProcess rates =
      likelihood.process(likelihood.parameters(workload.trees[0]).tensors());
  if (rates.invariant.defined() || workload.model.has_lewis_correction) {
    fail("the peers are compared without invariant sites or Lewis's correction");
  }
  rate_matrix = rates.rate_matrices.to_vector();
  frequencies = rates.frequencies.to_vector();
  category_rates = rates.rates.to_vector();
  category_weights = rates.weights.to_vector();
}

std::uint64_t PeerProblem::state_set(int tip, std::size_t pattern) const {
  std::uint64_t set = 0;
  for (int state = 0; state < states; ++state) {
    if (tip == tips - 1 || patterns.partials(tip, pattern)[state] > 0) set |= 1ULL << state;
  }
  return set;
}

std::vector<double> PeerProblem::tip_partials(int tip) const {
  std::vector<double> all;
  for (std::size_t i = 0; i < patterns.size(); ++i) {
    const std::uint64_t set = state_set(tip, i);
    for (int state = 0; state < states; ++state) all.push_back(set >> state & 1U);
  }
  return all;
}

}  // namespace felsen::bench
