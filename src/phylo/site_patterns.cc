#include <unordered_map>

#include "src/phylo/encoder.h"
#include "src/phylo/marks.h"
#include "src/phylo/names.h"
#include "src/phylo/pattern_data.h"
#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {

namespace {

/// Finds the sites that are equal, one sequence at a time, so that no column is ever held.
class SiteGroups {
 public:
  explicit SiteGroups(std::size_t sites) : leader_(sites, 0) {}

  /// A site that differs from its leader follows the first that differs from it in the same way.
  void refine(std::span<const std::uint16_t> codes) {
    std::unordered_map<std::uint64_t, std::uint32_t> splinters;
    for (std::uint32_t site = 0; site < codes.size(); ++site) {
      std::uint32_t& leader = leader_[site];
      if (codes[site] == codes[leader]) continue;
      leader =
          splinters.try_emplace(std::uint64_t{leader} << 16U | codes[site], site).first->second;
    }
  }

  /// For each site, the first that equals it.
  const std::vector<std::uint32_t>& leaders() const { return leader_; }

 private:
  std::vector<std::uint32_t> leader_;
};

}  // namespace

SitePatterns::SitePatterns(const Alignment& alignment, const Alphabet& alphabet,
                           std::vector<std::string> taxa, const std::vector<std::size_t>& columns,
                           const Warn& warn) {
  alignment.validate();
  if (taxa.empty()) throw InputError("site patterns need at least one taxon");
  const std::vector<std::size_t> rows = match_names(taxa, alignment, warn);
  Encoder encoder(alignment, alphabet, columns);
  std::vector<std::uint16_t> codes(encoder.site_count());
  SiteGroups groups(codes.size());
  for (const std::size_t row : rows) {
    encoder.encode(alignment.sequences[row], codes);
    groups.refine(codes);
  }
  if (const std::set<std::string>& names = encoder.with_final_stop(); !names.empty()) {
    tell(warn, "{}: a final stop codon is read as missing data in {}", alignment.source,
         shown_list({names.begin(), names.end()}));
  }

  PatternData data{alphabet, static_cast<int>(alphabet.states().size()), std::move(taxa)};
  std::vector<std::uint32_t> first_sites;
  for (std::uint32_t site = 0; site < codes.size(); ++site) {
    const std::uint32_t leader = groups.leaders()[site];
    if (leader == site) {
      data.pattern_of_site.push_back(first_sites.size());
      data.weights.push_back(0);
      first_sites.push_back(site);
    } else {
      data.pattern_of_site.push_back(data.pattern_of_site[leader]);
    }
    ++data.weights[data.pattern_of_site.back()];
  }
  data.codes.resize(rows.size() * first_sites.size());
  auto next = data.codes.begin();
  for (const std::size_t row : rows) {
    encoder.encode(alignment.sequences[row], codes);
    for (const std::uint32_t site : first_sites) *next++ = codes[site];
  }
  for (const StateSet set : encoder.state_sets()) {
    for (int state = 0; state < data.state_count; ++state) {
      data.partials.push_back(set >> state & 1U);
    }
  }
  data.first_rows.resize(rows.size());
  data.columns = columns;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (ends_in_mark(data.taxa[i], alignment.sequences[rows[i]].name))
      data.marked_taxa.insert(data.taxa[i]);
  }
  data_ = std::make_shared<const PatternData>(std::move(data));
}

const Alphabet& SitePatterns::alphabet() const { return data_->alphabet; }
int SitePatterns::state_count() const { return data_->state_count; }
const std::vector<std::string>& SitePatterns::taxa() const { return data_->taxa; }
const std::vector<double>& SitePatterns::weights() const { return data_->weights; }

const std::vector<std::uint32_t>& SitePatterns::pattern_of_site() const {
  return data_->pattern_of_site;
}

std::size_t SitePatterns::site_number(std::size_t site) const {
  const std::size_t first = alphabet().type == DataType::kCodon ? 3 * site : site;
  return (data_->columns.empty() ? first : data_->columns.at(first)) + 1;
}

std::span<const double> SitePatterns::partials(std::size_t taxon, std::size_t pattern) const {
  const std::size_t row = data_->first_rows.at(taxon) + data_->codes_of(taxon)[pattern];
  return std::span(data_->partials).subspan(row * state_count(), state_count());
}

}  // namespace felsen
