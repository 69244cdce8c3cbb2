#include "src/phylo/statistics.h"

#include <bit>

#include "src/support/strings.h"

namespace felsen {

std::vector<double> count_states(const SitePatterns& patterns) {
  const std::vector<double>& weights = patterns.weights();
  std::vector<double> by_code(patterns.state_sets().size());
  for (std::size_t taxon = 0; taxon < patterns.taxa().size(); ++taxon) {
    const auto codes = patterns.codes(taxon);
    for (std::size_t i = 0; i < codes.size(); ++i) by_code[codes[i]] += weights[i];
  }
  std::vector<double> counts(patterns.state_count());
  for (std::size_t code = 0; code < by_code.size(); ++code) {
    const StateSet set = patterns.state_sets()[code];
    if (std::has_single_bit(set)) counts[std::countr_zero(set)] += by_code[code];
  }
  return counts;
}

std::vector<StateSet> shared_states(const SitePatterns& patterns) {
  const std::vector<StateSet>& sets = patterns.state_sets();
  std::vector<StateSet> shared(patterns.size(), ~StateSet{0});
  for (std::size_t taxon = 0; taxon < patterns.taxa().size(); ++taxon) {
    const auto codes = patterns.codes(taxon);
    for (std::size_t i = 0; i < codes.size(); ++i) shared[i] &= sets[codes[i]];
  }
  return shared;
}

SitePatterns constant_patterns(const SitePatterns& like) {
  const std::string characters = join(like.alphabet().states(), "");
  Alignment alignment;
  for (const std::string& taxon : like.taxa()) alignment.sequences.push_back({taxon, characters});
  return {alignment, like.alphabet(), like.taxa()};
}

std::vector<double> indicators(const std::vector<StateSet>& sets, int state_count) {
  std::vector<double> table;
  table.reserve(sets.size() * state_count);
  for (const StateSet set : sets) {
    for (int state = 0; state < state_count; ++state) {
      table.push_back(static_cast<double>(set >> state & 1U));
    }
  }
  return table;
}

}  // namespace felsen
