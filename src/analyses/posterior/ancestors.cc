#include "felsen/ancestors.h"

#include <algorithm>
#include <cstdint>

#include "src/analyses/posterior/joint_model.h"
#include "src/likelihood/topology.h"
#include "src/likelihood/whole_likelihood.h"
#include "src/phylo/names.h"
#include "src/phylo/pattern_data.h"

namespace felsen {
namespace {

constexpr std::int8_t kUnknown = -1;
/// How many posteriors are held at a time.
constexpr std::size_t kMostNumbers = 4'000'000;

/// `[node][pattern]`
using States = std::vector<std::vector<std::int8_t>>;

std::int8_t largest_of(std::span<const double> by_state) {
  return static_cast<std::int8_t>(std::ranges::max_element(by_state) - by_state.begin());
}

void add_tips(const Tree& tree, const SitePatterns& patterns, States& states) {
  const auto taxa = places_of(patterns.taxa());
  for (int node = 0; node < tree.root(); ++node) {
    if (!tree.is_tip(node)) continue;
    const std::size_t taxon = taxa.at(tree.labels()[node]);
    for (std::size_t pattern = 0; pattern < patterns.size(); ++pattern) {
      const std::span partials = patterns.partials(taxon, pattern);
      states[node].push_back(std::ranges::count(partials, 1.0) == 1 ? largest_of(partials)
                                                                    : kUnknown);
    }
  }
}

States best_states(const JointModel& model, std::size_t partition) {
  const WholeLikelihood& whole = *WholeLikelihood::of(model.likelihood);
  const SitePatterns& patterns = whole.partitions()[partition].patterns;
  const MarkedEdges shape(model.topology.tensor());
  ad::Values values =
      whole.of_partition(partition, model.likelihood_values(model.parameters.tensors()));
  std::vector<double> lengths = values[0].to_vector();
  lengths.resize(shape.edges.shape()[0]);
  const Process process =
      whole.part(partition).process(values, shape.marks).along(ad::tensor(lengths));

  States states(model.tree.root() + 1);
  add_tips(model.tree, patterns, states);
  const std::size_t width = patterns.state_count();
  const std::size_t run =
      std::max<std::size_t>(kMostNumbers / (patterns.taxa().size() * width), 64);
  for (std::size_t first = 0; first < patterns.size(); first += run) {
    const std::size_t count = std::min(run, patterns.size() - first);
    const ad::Value posteriors = Pruning(some_patterns(patterns, first, count), whole.options())
                                     .ancestral_states(shape.edges, process);
    std::size_t row = 0;
    for (const int node : model.tree.postorder()) {
      for (std::size_t i = 0; !model.tree.is_tip(node) && i < count; ++i) {
        states[node].push_back(largest_of(posteriors.doubles().subspan(row++ * width, width)));
      }
    }
  }
  return states;
}

}  // namespace

Ancestors reconstruct_ancestors(const Posterior& posterior) {
  const JointModel& model = JointModel::of(posterior);
  const std::vector<Partition>& partitions = model.likelihood.partitions();
  std::vector<States> states;
  std::vector<std::vector<std::string>> letters;
  for (std::size_t i = 0; i < partitions.size(); ++i) {
    states.push_back(best_states(model, i));
    letters.push_back(partitions[i].patterns.alphabet().states());
  }

  const Tree& tree = model.tree;
  const std::vector<SitePlace> sites = model.likelihood.sites();
  Ancestors ancestors{std::vector<std::string>(tree.root() + 1),
                      std::vector<std::vector<Mutation>>(tree.root())};
  for (int node = 0; node <= tree.root(); ++node) {
    std::string& sequence = ancestors.sequences[node];
    for (const auto& [column, partition, site] : sites) {
      const std::size_t pattern = partitions[partition].patterns.pattern_of_site()[site];
      const auto state_of = [&own = states[partition], pattern](int any) {
        return own[any][pattern];
      };
      if (state_of(node) == kUnknown) continue;
      const std::string& letter = letters[partition][state_of(node)];
      if (!tree.is_tip(node)) {
        if (sequence.size() + 1 < column) sequence.resize(column - 1, '?');
        sequence += letter;
      }
      if (node == tree.root() || state_of(tree.parents()[node]) == state_of(node)) continue;
      ancestors.mutations[node].push_back(
          {column, letters[partition][state_of(tree.parents()[node])], letter});
    }
  }
  return ancestors;
}

}  // namespace felsen
