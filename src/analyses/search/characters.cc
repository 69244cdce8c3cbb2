#include "src/analyses/search/characters.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <ranges>
#include <utility>

#include "src/phylo/clades.h"
#include "src/phylo/names.h"
#include "src/phylo/pattern_data.h"

namespace felsen {
namespace {

constexpr std::size_t kWordBits = 64;

/// The states that each taxon allows in each pattern, as bits.
class StateSets {
 public:
  explicit StateSets(const SitePatterns& patterns) : data_(PatternData::of(patterns)) {
    const std::size_t states = data_.state_count;
    by_row_.resize(data_.partials.size() / states);
    for (std::size_t i = 0; i < data_.partials.size(); ++i) {
      if (data_.partials[i] > 0.5) by_row_[i / states] |= std::uint64_t{1} << i % states;
    }
  }

  std::uint64_t operator()(std::size_t taxon, std::size_t pattern) const {
    return by_row_[data_.first_rows[taxon] + data_.codes_of(taxon)[pattern]];
  }

  /// For each pattern: whether two states are each the only one of two taxa.
  std::vector<bool> informative() const {
    std::vector<std::uint64_t> once(data_.weights.size());
    std::vector<std::uint64_t> twice(once.size());
    for (std::size_t taxon = 0; taxon < data_.taxa.size(); ++taxon) {
      for (std::size_t pattern = 0; pattern < once.size(); ++pattern) {
        const std::uint64_t set = (*this)(taxon, pattern);
        if ((set & (set - 1)) != 0) continue;
        twice[pattern] |= once[pattern] & set;
        once[pattern] |= set;
      }
    }
    std::vector<bool> flags;
    for (const std::uint64_t states : twice) flags.push_back(std::popcount(states) > 1);
    return flags;
  }

  /// `preorder` is that of the subtree across from tip 0.
  int changes(std::size_t pattern, std::span<const Port> preorder) const {
    std::vector<std::uint64_t> stack = {(*this)(0, pattern)};
    int count = 0;
    for (const Port port : std::views::reverse(preorder)) {
      if (std::cmp_less(port, data_.taxa.size())) {
        stack.push_back((*this)(port, pattern));
        continue;
      }
      const std::uint64_t a = stack.back();
      stack.pop_back();
      std::uint64_t& b = stack.back();
      count += (a & b) == 0 ? 1 : 0;
      b = (a & b) == 0 ? a | b : a & b;
    }
    return count + ((stack[0] & stack[1]) == 0 ? 1 : 0);
  }

 private:
  const PatternData& data_;
  std::vector<std::uint64_t> by_row_;
};

struct Site {
  const StateSets* sets;
  std::size_t pattern;
  double weight;
  std::size_t character = 0;
};

/// The heaviest first.
std::vector<Site> informative_sites(std::span<const Partition> partitions,
                                    const std::vector<StateSets>& sets, const UnrootedTree* guide) {
  const std::vector<Port> order = guide ? guide->preorder(guide->across(0)) : std::vector<Port>();
  std::vector<Site> sites;
  for (std::size_t i = 0; i < partitions.size(); ++i) {
    const std::vector<bool> is_informative = sets[i].informative();
    for (std::size_t pattern = 0; pattern < is_informative.size(); ++pattern) {
      double weight = partitions[i].patterns.weights()[pattern];
      if (!is_informative[pattern] || weight == 0) continue;
      if (guide) {
        weight *= std::log(2.0 * static_cast<double>(order.size()) /
                           (sets[i].changes(pattern, order) + 0.5));
      }
      sites.push_back({&sets[i], pattern, weight});
    }
  }
  std::ranges::stable_sort(sites, std::greater(), &Site::weight);
  return sites;
}

/// Numbers the sites, and returns the weight of each word.
std::vector<double> pack(std::span<Site> sites) {
  std::vector<double> weights;
  while (!sites.empty()) {
    std::size_t count = 0;
    double sum = 0;
    for (; count < std::min(kWordBits, sites.size()) && 2 * sites[count].weight > sites[0].weight;
         ++count) {
      sites[count].character = weights.size() * kWordBits + count;
      sum += sites[count].weight;
    }
    weights.push_back(sum / static_cast<double>(count));
    sites = sites.subspan(count);
  }
  return weights;
}

/// A constraint's tips in post-order, as taxa, and its clades that tell something.
struct Clades {
  Clades(const Tree& tree, const std::vector<std::string>& taxa) : telling(clades_of(tree)) {
    const auto places = places_of(taxa);
    for (const std::string& name : tips_in_postorder(tree)) tips.push_back(places.at(name));
    std::erase_if(telling, [&](Clade clade) {
      return clade.smaller_side(static_cast<int>(tips.size())) < 2;
    });
  }

  std::vector<int> tips;
  std::vector<Clade> telling;
};

}  // namespace

Characters::Characters(std::span<const Partition> partitions, std::span<const Tree> constraints,
                       const UnrootedTree* guide)
    : taxa_(static_cast<int>(partitions[0].patterns.taxa().size())) {
  std::vector<StateSets> sets;
  for (const Partition& partition : partitions) {
    sets.emplace_back(partition.patterns);
    states_ = std::max<std::size_t>(states_, partition.patterns.state_count());
  }
  std::vector<Site> sites = informative_sites(partitions, sets, guide);
  weights_ = pack(sites);

  std::vector<Clades> all_clades;
  for (const Tree& tree : constraints) {
    clades_ += all_clades.emplace_back(tree, partitions[0].patterns.taxa()).telling.size();
  }
  std::size_t character = weights_.size() * kWordBits;
  weights_.insert(weights_.end(), (clades_ + kWordBits - 1) / kWordBits, kConstraintWeight);
  weights_.resize((weights_.size() / kernels::kWordsPerGroup + 1) * kernels::kWordsPerGroup);

  tips_.assign(taxa_ * size(), ~std::uint64_t{0});
  for (int taxon = 0; taxon < taxa_; ++taxon) {
    for (const Site& site : sites)
      restrict(taxon, site.character, (*site.sets)(taxon, site.pattern));
  }
  for (const Clades& clades : all_clades) {
    for (const Clade clade : clades.telling) {
      for (int i = 0; i < std::ssize(clades.tips); ++i) {
        restrict(clades.tips[i], character, clade.contains(i) ? 1 : 2);
      }
      ++character;
    }
  }
}

void Characters::restrict(int taxon, std::size_t character, std::uint64_t states) {
  using kernels::kWordsPerGroup;
  const std::size_t word = character / kWordBits;
  std::uint64_t* own = &tips_[taxon * size() + word / kWordsPerGroup * kWordsPerGroup * states_ +
                              word % kWordsPerGroup];
  for (std::size_t state = 0; state < states_; ++state) {
    own[state * kWordsPerGroup] &= ~((~states >> state & 1U) << character % kWordBits);
  }
}

}  // namespace felsen
