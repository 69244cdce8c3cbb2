#include "src/likelihood/ancestral_states.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "felsen/ad/primitive.h"
#include "src/kernels/binary_tree.h"
#include "src/kernels/posteriors.h"
#include "src/likelihood/messages.h"

namespace felsen {
namespace {

using DataPtr = std::shared_ptr<const PruningData>;

/// Every node keeps its upward message, so the patterns go through in runs of this many.
constexpr std::size_t kPatternsAtOnce = 512;

/// A topology with two children at each node, so that no message has many inputs.
struct BinaryTopology {
  BinaryTopology(std::span<const std::int64_t> rows, std::size_t taxon_count)
      : nodes(kernels::binary_tree(rows, taxon_count)),
        parents(nodes.size() - 1),
        places(nodes.size()) {
    for (int i = 0; i < std::ssize(nodes); ++i) {
      const kernels::BinaryNode& node = nodes[i];
      taxa.push_back(node.taxon());
      if (node.is_tip()) continue;
      parents[node.left] = parents[node.right] = i;
      if (node.number >= 0) places[i] = node.number - taxon_count;
    }
  }

  std::vector<kernels::BinaryNode> nodes;
  std::vector<int> parents;
  std::vector<std::int64_t> taxa;
  /// Among the results, for the internal nodes that the topology has too.
  std::vector<std::optional<std::size_t>> places;
};

BranchProcess process_of(const PruningOperands& operands, const BinaryTopology& tree,
                         kernels::PatternRange range) {
  const std::size_t states = operands.root.shape()[1];
  const std::size_t size = operands.root.doubles().size() * states;
  const std::span invariant =
      operands.invariant.doubles().subspan(range.first_pattern, range.patterns);
  const auto write_transitions = [&, states, size](std::span<const int> nodes, double* matrices) {
    for (const int node : nodes) {
      if (const std::int32_t branch = tree.nodes[node].branch; branch >= 0) {
        std::copy_n(&operands.transitions.doubles()[branch * size], size, matrices);
      } else {
        for (std::size_t i = 0; i < size; ++i)
          matrices[i] = i / states % states == i % states ? 1 : 0;
      }
      matrices += size;
    }
  };
  return {operands.root.to_vector(), {invariant.begin(), invariant.end()}, write_transitions};
}

void kernel(ad::Launch& launch) {
  const PruningData& data = *launch.attribute.as<DataPtr>();
  const auto operands = PruningOperands::from({launch.operands.begin(), launch.operands.end()});
  const std::span<double> posteriors = launch.allocate(0);
  const std::span<double> inverse_likelihoods = launch.allocate(1);
  std::ranges::fill(posteriors, 0);

  const BinaryTopology binary(operands.topology.integers(), data.tips.codes.size());
  const EditableTree tree(binary.parents, std::vector<double>(binary.parents.size()));
  const std::size_t patterns = data.patterns.size();
  data.threads.for_each((patterns - 1) / kPatternsAtOnce + 1, [&](std::size_t run) {
    const std::size_t first = run * kPatternsAtOnce;
    const std::size_t count = std::min(kPatternsAtOnce, patterns - first);
    std::vector<std::span<const std::uint16_t>> codes;
    for (const std::span all : data.tips.codes) codes.push_back(all.subspan(first, count));
    const kernels::TipData tips(std::move(codes), operands.tips.doubles(), data.tips.first_rows,
                                data.tips.states);

    Messages messages(tree, tips, binary.taxa, process_of(operands, binary, {first, count}));
    std::vector<double> log_likelihoods(count);
    messages.meet_at_nodes([&](int node, const kernels::Meeting& meeting) {
      if (node == tree.root()) {  // It comes first.
        kernels::pattern_log_likelihoods(meeting, {}, log_likelihoods.data());
      }
      if (const std::optional place = binary.places[node]) {
        kernels::posteriors(meeting, log_likelihoods,
                            &posteriors[(*place * patterns + first) * tips.states],
                            &inverse_likelihoods[first]);
      }
    });
  });
}

const ad::Primitive kAncestralStates(ad::with_definition(
    {.name = "ancestral_states",
     .infer =
         [](const ad::Attribute& attribute, const ad::Types& operands) {
           const SitePatterns& patterns = attribute.as<DataPtr>()->patterns;
           const std::int64_t nodes = operands[0].shape[0] + 1 - std::ssize(patterns.taxa());
           const ad::Shape states{nodes, operands[3].shape[0], patterns.state_count()};
           return ad::Types{{ad::DType::kF64, states}, operands[3]};
         },
     .kernel = kernel},
    [](const ad::Attribute& attribute, const ad::Values& operands) {
      const auto [states, inverse_likelihoods] =
          attribute.as<DataPtr>()->loops().posteriors(PruningOperands::from(operands));
      return ad::Values{states, inverse_likelihoods};
    }));

}  // namespace

LoopPruning::Posteriors native_posteriors(const DataPtr& data, const PruningOperands& operands) {
  const ad::Values results = kAncestralStates.bind(operands.list(), ad::Attribute::of(data));
  return {results[0], results[1]};
}

}  // namespace felsen
