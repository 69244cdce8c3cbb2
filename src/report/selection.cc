#include "src/report/selection.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "src/report/figures.h"
#include "src/support/strings.h"

namespace felsen::report {
namespace {

constexpr double kListedAbove = 0.95;

/// Of the taxon at that pattern, or `-` if its codon leaves it open.
char amino_acid_at(const SitePatterns& patterns, const std::vector<SenseCodon>& codons,
                   std::size_t taxon, std::size_t pattern) {
  char found = 0;
  for (std::size_t state = 0; const double partial : patterns.partials(taxon, pattern)) {
    const char own = codons[state++].amino_acid;
    if (partial > 0) found = found == 0 || found == own ? own : '-';
  }
  return found;
}

/// With their counts, the most frequent first.
std::string amino_acids_at(const SitePatterns& patterns, const std::vector<SenseCodon>& codons,
                           std::size_t pattern) {
  std::map<char, int> counts;
  for (std::size_t taxon = 0; taxon < patterns.taxa().size(); ++taxon) {
    ++counts[amino_acid_at(patterns, codons, taxon, pattern)];
  }
  counts.erase('-');
  std::vector<std::pair<char, int>> sorted(counts.begin(), counts.end());
  std::ranges::stable_sort(sorted, std::greater(), &std::pair<char, int>::second);
  std::vector<std::string> parts;
  for (const auto& [letter, count] : sorted) parts.push_back(fmt::format("{} {}", letter, count));
  return join(parts);
}

void add_partition(Page& page, const Partition& partition,
                   const std::vector<double>& probabilities) {
  const SitePatterns& patterns = partition.patterns;
  const std::vector<SenseCodon> codons = sense_codons(patterns.alphabet().genetic_code);
  std::vector<std::vector<std::string>> rows = {
      {"codon", "column", "probability", "in " + patterns.taxa()[0], "in all sequences"}};
  for (std::size_t site = 0; site < probabilities.size(); ++site) {
    if (!(probabilities[site] > kListedAbove)) continue;
    const std::size_t pattern = patterns.pattern_of_site()[site];
    rows.push_back({std::to_string(site + 1),
                    std::to_string(patterns.site_number(site)),
                    fmt::format("{:.3f}", probabilities[site]),
                    {amino_acid_at(patterns, codons, 0, pattern)},
                    amino_acids_at(patterns, codons, pattern)});
  }

  page.add_heading("Positive selection" + (partition.name.empty() ? "" : " in " + partition.name));
  page.add_paragraph(fmt::format(
      "By Bayes empirical Bayes, {} of the {} codons have a probability over {}. That counts only "
      "if the model fits better than the same one without positive selection.",
      rows.size() - 1, probabilities.size(), kListedAbove));
  page.add_figure(probability_figure(probabilities, kListedAbove, "codon",
                                     "probability of positive selection"));
  if (rows.size() > 1) page.add_table(rows);
}

}  // namespace

void add_selection(Page& page, const Fit& fitted) {
  if (!fitted.evaluation) return;
  for (std::size_t i = 0; const SiteResults& sites : fitted.evaluation->sites) {
    const Partition& partition = fitted.posterior.likelihood().partitions()[i++];
    if (!sites.positive_selection.empty()) add_partition(page, partition, sites.positive_selection);
  }
}

}  // namespace felsen::report
