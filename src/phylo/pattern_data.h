// How site patterns are held.
#pragma once

#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "felsen/alignment.h"

namespace felsen {

/// What a taxon shows in a pattern is a *code*: a row of the table of partials, counted from the
/// taxon's first. Sequences share all their rows.
struct PatternData {
  static const PatternData& of(const SitePatterns& patterns) { return *patterns.data_; }
  SitePatterns finish() && {
    return SitePatterns(std::make_shared<const PatternData>(std::move(*this)));
  }

  /// The sum of `log_scales` over the sites.
  double total_log_scale() const;
  std::span<const std::uint16_t> codes_of(std::size_t taxon) const {
    return std::span(codes).subspan(taxon * weights.size(), weights.size());
  }

  Alphabet alphabet;
  int state_count;
  std::vector<std::string> taxa;
  std::vector<double> weights;
  std::vector<std::uint32_t> pattern_of_site;
  /// By taxon, then by pattern.
  std::vector<std::uint16_t> codes;
  /// `[row][state]`
  std::vector<double> partials;
  std::vector<std::uint32_t> first_rows;
  /// For each pattern: what scaling its partials took from its log-likelihood. Empty for sequences.
  std::vector<double> log_scales;
  /// As for the constructor.
  std::vector<std::size_t> columns;
  /// Those whose names end in a mark, such as `#1`, that their sequences' do not have.
  std::set<std::string> marked_taxa;
};

/// `count` patterns from `first` on, each as one site. For none, it has one of weight zero.
SitePatterns some_patterns(const SitePatterns& whole, std::size_t first, std::size_t count);

/// The same sites and patterns, which need no longer be distinct.
SitePatterns some_taxa(const SitePatterns& whole, std::span<const int> taxa);

/// The patterns whose new weights are not zero, each as one site.
SitePatterns reweighted(const SitePatterns& whole, std::span<const double> weights);

/// The same taxa and weights, with a row of partials for each taxon and pattern, in that order.
/// Throws `InputError` if the patterns are too many.
SitePatterns with_a_row_each(const SitePatterns& like);

/// One pattern for each state, in which every taxon of `like` has that state.
SitePatterns constant_patterns(const SitePatterns& like);

}  // namespace felsen
