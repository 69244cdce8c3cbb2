// Site patterns that are not compressed from sequences.
#include "src/phylo/pattern_data.h"

#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "src/phylo/statistics.h"
#include "src/support/fail.h"
#include "src/support/limits.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

using Data = SitePatterns::Data;

Alphabet alphabet_of_size(int states) {
  for (const DataType type :
       {DataType::kBinary, DataType::kDna, DataType::kProtein, DataType::kCodon}) {
    if (std::ssize(Alphabet{type}.states()) == states) return {type};
  }
  return {.type = DataType::kStandard, .symbols = std::string(states, '?')};
}

SitePatterns with_a_site_each(Data data) {
  data.pattern_of_site.resize(data.weights.size());
  std::iota(data.pattern_of_site.begin(), data.pattern_of_site.end(), 0);
  return SitePatterns(std::make_shared<const Data>(std::move(data)));
}

void add_taxon(const std::string& name, std::span<const double> partials, Data& data) {
  const std::size_t states = data.state_count;
  data.first_rows.push_back(data.partials.size() / states);
  std::map<std::vector<double>, std::uint16_t> codes;
  for (std::size_t pattern = 0; pattern < data.weights.size(); ++pattern) {
    const std::span row = partials.subspan(pattern * states, states);
    for (const double x : row) {
      if (x >= 0 && x <= 1) continue;
      fail("partials must be from 0 to 1, and {} has {} in pattern {}", shown(name), x, pattern);
    }
    const auto [code, is_new] = codes.try_emplace({row.begin(), row.end()}, codes.size());
    if (codes.size() > limits::kPartialsPerTaxon) {
      fail("{} has over {} different partials; split the patterns", shown(name),
           limits::kPartialsPerTaxon);
    }
    if (is_new) data.partials.insert(data.partials.end(), row.begin(), row.end());
    data.codes.push_back(code->second);
  }
}

}  // namespace

SitePatterns SitePatterns::from_partials(int state_count, std::vector<std::string> taxa,
                                         std::span<const double> partials,
                                         std::vector<double> weights) {
  if (state_count < 2 || state_count > limits::kStates) {
    fail("states must be from 2 to {}, and is {}", limits::kStates, state_count);
  }
  const std::size_t per_taxon = weights.size() * state_count;
  if (partials.empty() || partials.size() != taxa.size() * per_taxon) {
    fail("{} taxa, {} patterns and {} states cannot have {} partials", taxa.size(), weights.size(),
         state_count, partials.size());
  }
  for (std::size_t i = 0; i < weights.size(); ++i) {
    if (weights[i] >= 0 && std::isfinite(weights[i])) continue;
    fail("the weight of pattern {} must be finite and not negative, and is {}", i, weights[i]);
  }
  Data data{alphabet_of_size(state_count), state_count, std::move(taxa), std::move(weights)};
  std::set<std::string_view> seen;
  for (const std::string& name : data.taxa) {
    add_taxon(name, partials.subspan(seen.size() * per_taxon, per_taxon), data);
    if (!seen.insert(name).second) fail("the taxon {} occurs twice", shown(name));
  }
  return with_a_site_each(std::move(data));
}

SitePatterns share_of(const SitePatterns& whole, std::size_t share, std::size_t count,
                      std::vector<std::size_t>& sites) {
  const Data& all = whole.data();
  const std::size_t first = whole.size() * share / count;
  const std::size_t size = whole.size() * (share + 1) / count - first;
  Data data{all.alphabet, all.state_count, all.taxa, {0}, {}, {}, all.partials, all.first_rows};
  data.state_counts = count_states(whole);
  if (size > 0) data.weights.assign(&all.weights[first], &all.weights[first] + size);
  for (std::size_t taxon = 0; taxon < all.taxa.size(); ++taxon) {
    const std::span codes = all.codes_of(taxon).subspan(first, data.weights.size());
    data.codes.insert(data.codes.end(), codes.begin(), codes.end());
  }
  const std::size_t width = all.alphabet.type == DataType::kCodon ? 3 : 1;
  for (std::size_t site = 0; site < all.pattern_of_site.size(); ++site) {
    const std::size_t pattern = all.pattern_of_site[site];
    if (pattern < first || pattern >= first + size) continue;
    sites.push_back(site);
    data.pattern_of_site.push_back(pattern - first);
    data.columns.insert(data.columns.end(), width, whole.site_number(site) - 1);
  }
  return SitePatterns(std::make_shared<const Data>(std::move(data)));
}

SitePatterns constant_patterns(const SitePatterns& like) {
  const int states = like.state_count();
  Data data{like.alphabet(), states, like.taxa(), std::vector<double>(states, 1)};
  data.first_rows.resize(data.taxa.size());
  data.partials.resize(states * states);
  for (int state = 0; state < states; ++state) data.partials[state * (states + 1)] = 1;
  for (std::size_t i = 0; i < data.taxa.size() * states; ++i) data.codes.push_back(i % states);
  return with_a_site_each(std::move(data));
}

}  // namespace felsen
