// Site patterns that are not compressed from sequences.
#include "src/phylo/pattern_data.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "src/phylo/alphabet.h"
#include "src/phylo/statistics.h"
#include "src/support/fail.h"
#include "src/support/limits.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

Alphabet alphabet_of_size(int states) {
  for (const DataType type :
       {DataType::kBinary, DataType::kDna, DataType::kProtein, DataType::kCodon}) {
    if (std::ssize(Alphabet{type}.states()) == states) return {type};
  }
  const std::string symbols = std::string(kStandardSymbols) + "abcdefghijklmnopqrstuvwxyz@$";
  return {.type = DataType::kStandard, .symbols = symbols.substr(0, states)};
}

SitePatterns with_a_site_each(PatternData data) {
  data.pattern_of_site.resize(data.weights.size());
  std::iota(data.pattern_of_site.begin(), data.pattern_of_site.end(), 0);
  return std::move(data).finish();
}

void add_taxon(const std::string& name, std::span<const double> partials, PatternData& data) {
  const std::size_t states = data.state_count;
  data.first_rows.push_back(data.partials.size() / states);
  std::map<std::vector<double>, std::uint16_t> codes;
  for (std::size_t pattern = 0; pattern < data.weights.size(); ++pattern) {
    const std::span given = partials.subspan(pattern * states, states);
    for (const double x : given) {
      if (x >= 0 && std::isfinite(x)) continue;
      fail("partials must be finite and not negative, and {} has {} in pattern {}", shown(name), x,
           pattern);
    }
    std::vector<double> row(states, 1);
    if (data.weights[pattern] > 0) {
      const double scale = std::ranges::max(given) > 0 ? std::ranges::max(given) : 1;
      std::ranges::transform(given, row.begin(), [&](double x) { return x / scale; });
      data.log_scales[pattern] += std::log(scale);
    }
    const auto [code, is_new] = codes.try_emplace(row, codes.size());
    if (codes.size() > limits::kPartialsPerTaxon) {
      fail("{} has over {} different partials; split the patterns", shown(name),
           limits::kPartialsPerTaxon);
    }
    if (is_new) data.partials.insert(data.partials.end(), row.begin(), row.end());
    data.codes.push_back(code->second);
  }
}

}  // namespace

double PatternData::total_log_scale() const {
  return std::transform_reduce(log_scales.begin(), log_scales.end(), weights.begin(), 0.0);
}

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
  PatternData data{alphabet_of_size(state_count), state_count, std::move(taxa), std::move(weights)};
  data.log_scales.resize(data.weights.size());
  std::set<std::string_view> seen;
  for (const std::string& name : data.taxa) {
    add_taxon(name, partials.subspan(seen.size() * per_taxon, per_taxon), data);
    if (!seen.insert(name).second) fail("the taxon {} occurs twice", shown(name));
  }
  return with_a_site_each(std::move(data));
}

SitePatterns some_patterns(const SitePatterns& whole, std::size_t first, std::size_t count) {
  const PatternData& all = PatternData::of(whole);
  PatternData data{all.alphabet, all.state_count, all.taxa};
  if (count == 0) {
    data.weights = {0};
    data.partials.assign(all.state_count, 1);
    data.codes.resize(all.taxa.size());
    data.first_rows.resize(all.taxa.size());
    return with_a_site_each(std::move(data));
  }
  const auto append = [&](const auto& from, auto& to) {
    to.insert(to.end(), from.begin() + first, from.begin() + first + count);
  };
  data.partials = all.partials;
  data.first_rows = all.first_rows;
  append(all.weights, data.weights);
  if (!all.log_scales.empty()) append(all.log_scales, data.log_scales);
  for (std::size_t taxon = 0; taxon < all.taxa.size(); ++taxon) {
    append(all.codes_of(taxon), data.codes);
  }
  return with_a_site_each(std::move(data));
}

SitePatterns some_taxa(const SitePatterns& whole, std::span<const int> taxa) {
  const PatternData& all = PatternData::of(whole);
  PatternData data{.alphabet = all.alphabet,
                   .state_count = all.state_count,
                   .weights = all.weights,
                   .pattern_of_site = all.pattern_of_site,
                   .partials = all.partials,
                   .log_scales = all.log_scales,
                   .columns = all.columns};
  data.codes.reserve(taxa.size() * all.weights.size());
  for (const int taxon : taxa) {
    data.taxa.push_back(all.taxa[taxon]);
    data.first_rows.push_back(all.first_rows[taxon]);
    std::ranges::copy(all.codes_of(taxon), std::back_inserter(data.codes));
  }
  return std::move(data).finish();
}

SitePatterns reweighted(const SitePatterns& whole, std::span<const double> weights) {
  const PatternData& all = PatternData::of(whole);
  PatternData data{all.alphabet, all.state_count, all.taxa};
  data.partials = all.partials;
  data.first_rows = all.first_rows;
  const auto append = [&](const auto& from, auto& to) {
    for (std::size_t pattern = 0; pattern < from.size(); ++pattern) {
      if (weights[pattern] > 0) to.push_back(from[pattern]);
    }
  };
  append(weights, data.weights);
  append(all.log_scales, data.log_scales);
  for (std::size_t taxon = 0; taxon < all.taxa.size(); ++taxon) {
    append(all.codes_of(taxon), data.codes);
  }
  return with_a_site_each(std::move(data));
}

SitePatterns with_a_row_each(const SitePatterns& like) {
  if (like.size() > limits::kPartialsPerTaxon) {
    fail("over {} patterns cannot each have partials of their own; split them",
         limits::kPartialsPerTaxon);
  }
  PatternData data{like.alphabet(), like.state_count(), like.taxa(), like.weights()};
  for (std::size_t taxon = 0; taxon < data.taxa.size(); ++taxon) {
    data.first_rows.push_back(taxon * like.size());
    for (std::size_t pattern = 0; pattern < like.size(); ++pattern) {
      data.codes.push_back(pattern);
      std::ranges::copy(like.partials(taxon, pattern), std::back_inserter(data.partials));
    }
  }
  return with_a_site_each(std::move(data));
}

SitePatterns constant_patterns(const SitePatterns& like) {
  const int states = like.state_count();
  PatternData data{like.alphabet(), states, like.taxa(), std::vector<double>(states, 1)};
  data.first_rows.resize(data.taxa.size());
  data.partials.resize(states * states);
  for (int state = 0; state < states; ++state) data.partials[state * (states + 1)] = 1;
  for (std::size_t i = 0; i < data.taxa.size() * states; ++i) data.codes.push_back(i % states);
  return with_a_site_each(std::move(data));
}

}  // namespace felsen
