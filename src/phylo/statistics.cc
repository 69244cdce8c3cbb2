#include "src/phylo/statistics.h"

#include <algorithm>

#include "src/phylo/pattern_data.h"

namespace felsen {

std::vector<double> count_states(const SitePatterns& patterns) {
  const PatternData& data = PatternData::of(patterns);
  const std::size_t states = data.state_count;
  std::vector<double> by_row(data.partials.size() / states);
  for (std::size_t taxon = 0; taxon < data.taxa.size(); ++taxon) {
    const std::span codes = data.codes_of(taxon);
    double* own = by_row.data() + data.first_rows[taxon];
    for (std::size_t i = 0; i < codes.size(); ++i) own[codes[i]] += data.weights[i];
  }
  std::vector<double> counts(states);
  for (std::size_t row = 0; row < by_row.size(); ++row) {
    const std::span partials = std::span(data.partials).subspan(row * states, states);
    if (std::ranges::count(partials, 0.0) + 1 != data.state_count) continue;
    counts[std::ranges::max_element(partials) - partials.begin()] += by_row[row];
  }
  return counts;
}

std::vector<double> constant_partials(const SitePatterns& patterns) {
  const PatternData& data = PatternData::of(patterns);
  const std::size_t states = data.state_count;
  std::vector<double> products(patterns.size() * states, 1);
  // Most patterns come to zero within a few taxa, and are then passed over.
  std::vector<std::uint8_t> is_zero(patterns.size());
  for (std::size_t taxon = 0; taxon < data.taxa.size(); ++taxon) {
    const std::span codes = data.codes_of(taxon);
    const double* rows = data.partials.data() + data.first_rows[taxon] * states;
    for (std::size_t i = 0; i < codes.size(); ++i) {
      if (is_zero[i] != 0) continue;
      double total = 0;
      for (std::size_t state = 0; state < states; ++state) {
        total += products[i * states + state] *= rows[codes[i] * states + state];
      }
      is_zero[i] = total == 0 ? 1 : 0;
    }
  }
  return products;
}

double constant_share(const SitePatterns& patterns) {
  const std::vector<double> shared = constant_partials(patterns);
  const std::size_t states = patterns.state_count();
  double constant = 0;
  double all = 0;
  for (std::size_t i = 0; i < patterns.size(); ++i) {
    all += patterns.weights()[i];
    if (std::ranges::count(std::span(shared).subspan(i * states, states), 1.0) == 1) {
      constant += patterns.weights()[i];
    }
  }
  return constant / all;
}

}  // namespace felsen
