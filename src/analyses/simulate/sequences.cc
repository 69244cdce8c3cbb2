#include "felsen/simulate.h"

#include <algorithm>
#include <random>
#include <ranges>

#include "felsen/ad/ops.h"
#include "felsen/rates.h"
#include "src/models/site_model.h"
#include "src/phylo/marks.h"
#include "src/support/fail.h"
#include "src/support/limits.h"

namespace felsen {
namespace {

using States = std::vector<std::uint8_t>;

class Simulator {
 public:
  Simulator(const Tree& tree, SubstitutionProcess process, std::uint64_t seed)
      : tree_(tree), process_(std::move(process)), random_(seed) {}

  /// The states of each tip, by node.
  std::vector<States> draw(std::size_t sites) {
    // Invariant sites are one more category.
    const ad::Value varying = process_.root();
    const std::size_t size = varying.shape()[1];
    const ad::Value root = ad::concat(
        {varying, expand_dims(process_.invariant.defined() ? process_.invariant
                                                           : ad::zeros(varying.shape().slice(1)),
                              0)});
    const ad::Value weights = sum(root, 1);
    const ad::Value frequencies = root / expand_dims(weights, 1);

    std::vector<std::uint16_t> categories(sites);
    std::vector<States> states(tree_.root() + 1);
    for (std::uint16_t& category : categories) {
      category = choose(weights.doubles(), 0);
      states.back().push_back(choose(frequencies.doubles().subspan(category * size, size), 0));
    }

    for (const int parent : std::views::reverse(tree_.postorder())) {
      for (const int child : tree_.children(parent)) {
        const ad::Value matrices = transitions_above(child);
        const std::span<const double> rows = matrices.doubles();
        states[child] = states[parent];
        for (std::size_t site = 0; site < sites; ++site) {
          std::uint8_t& state = states[child][site];
          state = choose(rows.subspan((categories[site] * size + state) * size, size), state);
        }
      }
      if (!tree_.is_tip(parent)) states[parent] = States();
    }
    std::erase_if(states, [](const States& own) { return own.empty(); });
    return states;
  }

 private:
  /// `[category, from, to]`
  ad::Value transitions_above(int node) const {
    SubstitutionProcess own = process_;
    for (ad::Value* of_branches : {&own.matrix, &own.rates}) {
      if (of_branches->rank() > 1) *of_branches = gather(*of_branches, node);
    }
    const ad::Value varying =
        squeeze(own.along(ad::tensor({tree_.lengths()[node]})).transitions, 0);
    return ad::concat({varying, expand_dims(ad::eye(varying.shape()[1]), 0)});
  }

  /// Tries `likeliest` first. The standard library's distributions differ between platforms.
  std::size_t choose(std::span<const double> probabilities, std::size_t likeliest) {
    double left = static_cast<double>(random_() >> 11U) * 0x1p-53 - probabilities[likeliest];
    for (std::size_t i = 0; left >= 0 && i < probabilities.size(); ++i) {
      if (i != likeliest) left -= probabilities[i];
      if (left < 0) return i;
    }
    return likeliest;
  }

  const Tree& tree_;
  const SubstitutionProcess process_;
  std::mt19937_64 random_;
};

/// The first `most` sites that are not constant, or simply the first.
std::vector<std::uint32_t> sites_to_keep(const std::vector<States>& tips, bool only_variable,
                                         std::size_t most) {
  std::vector<std::uint32_t> kept;
  for (std::uint32_t site = 0; site < tips[0].size() && kept.size() < most; ++site) {
    const auto differs = [&](const States& tip) { return tip[site] != tips[0][site]; };
    if (!only_variable || std::ranges::any_of(tips, differs)) kept.push_back(site);
  }
  return kept;
}

}  // namespace

Alignment simulate(const Tree& tree, const Model& model, const Alphabet& alphabet,
                   std::size_t sites, std::uint64_t seed, const Warn& warn) {
  require_lengths(tree);
  Alignment alignment{.type = alphabet.type, .symbols = alphabet.symbols};
  for (std::string& name : tree.tip_names()) alignment.sequences.push_back({std::move(name), {}});
  const std::vector<std::string> letters = alphabet.states();
  const std::size_t most_sites =
      std::min(limits::kSites, limits::kTextBytes / alignment.sequences.size()) / letters[0].size();
  if (sites < 1 || sites > most_sites) {
    fail("sites must be from 1 to {} for this tree, and is {}", most_sites, sites);
  }
  const auto no_counts = [&] {
    tell(warn, "frequencies are not given, and are taken to be equal");
    return std::vector<double>(letters.size());
  };
  const std::vector<int> marks = marks_of(tree);
  Model own = model;
  own.highest_mark = std::ranges::max(marks);
  const SiteModel site_model =
      at_place("model", [&] { return SiteModel(own, alphabet, {no_counts}, warn); });
  if (site_model.marks() > 1) {
    require_marks(tree, marks, site_model.marks());
    for (Sequence& sequence : alignment.sequences) {
      if (const auto label = split_mark(sequence.name)) sequence.name.resize(label->rest.size());
    }
  } else if (!tree.marks().empty()) {
    tell(warn, "the tree's marks are ignored: only the selections branch, A and A1 use them");
  }
  const SubstitutionProcess process =
      site_model.initial_process(ad::indices({marks.begin(), marks.end()}));

  constexpr std::size_t kLeastDrawn = 10'000;
  const bool only_variable = model.has_lewis_correction;
  Simulator simulator(tree, process, seed);
  for (std::size_t left = sites; left > 0;) {
    std::vector<States> tips = simulator.draw(only_variable ? std::max(left, kLeastDrawn) : left);
    const std::vector<std::uint32_t> kept = sites_to_keep(tips, only_variable, left);
    if (kept.empty()) fail("variable sites are too rare on this tree to be simulated");
    for (std::size_t tip = 0; tip < tips.size(); ++tip) {
      std::string& characters = alignment.sequences[tip].characters;
      characters.reserve(sites * letters[0].size());
      for (const std::uint32_t site : kept) {
        for (const char letter : letters[tips[tip][site]]) characters.push_back(letter);
      }
      tips[tip] = States();
    }
    left -= kept.size();
  }
  return alignment;
}

}  // namespace felsen
