// Omegas that depend on the mark of the branch (Yang 1998; Zhang, Nielsen and Yang 2005).

#include <algorithm>

#include "felsen/ad.h"
#include "src/models/catalog.h"

namespace felsen {
namespace {

using ad::Value;

OmegaClasses by_mark(const Model& model) {
  Declaration omega =
      declare_omega(std::vector<double>(std::max(model.highest_mark, 1) + 1, 0.5), true);
  if (const auto given = model.values.find(omega.name); given != model.values.end()) {
    omega.defaults.resize(std::max<std::size_t>(given->second.size(), 2));
  }
  OmegaChoices choices;
  while (choices.size() < omega.defaults.size()) choices.push_back({std::ssize(choices)});
  return {{omega}, choices, [](const ad::Values& x) {
            return OmegaClasses::Values{x[0], ad::ones({1})};
          }};
}

/// The third weight is split in the ratio of the first two.
OmegaClasses::Values four_classes(const Value& omega, const Value& positive, const Value& weights) {
  const Value shares = weights / sum(weights);
  const Value first_two = slice(shares, 0, 2);
  return {ad::concat({omega, ad::ones({1}), positive}),
          ad::concat({first_two, first_two * (slice(shares, 2, 3) / sum(first_two))})};
}

OmegaChoices choices_of_four() { return {{0, 1, 0, 1}, {0, 1, 2, 2}}; }

Declaration declare_three_weights(std::vector<Restart> restarts) {
  Declaration weights = declare_class_weights({0.5, 0.35, 0.15});
  weights.parts_last_share_first = true;
  weights.restarts = std::move(restarts);
  weights.plateau = kInfinity;
  return weights;
}

/// Its classes are each omega up to 1 on all branches, then each of those with each positive one.
OmegaGrid grid_of_pairs() {
  constexpr int kBackgrounds = kGridSteps + 1;
  OmegaGrid grid{grid_omegas(), OmegaChoices(2), {.first_positive = kBackgrounds}};
  for (int high = -1; high < kGridSteps; ++high) {
    for (int low = 0; low < kBackgrounds; ++low) {
      grid.choices[0].push_back(low);
      grid.choices[1].push_back(high < 0 ? low : kBackgrounds + high);
    }
  }
  for (const auto& [purifying, neutral, positive] : grid_weights()) {
    const double ratio = positive / (purifying + neutral);
    for (int low = 0; low < kGridSteps; ++low) {
      for (int first = kBackgrounds; first < kBackgrounds * kBackgrounds; first += kBackgrounds) {
        grid.mixtures.points.push_back({{low, purifying},
                                        {kGridSteps, neutral},
                                        {first + low, ratio * purifying},
                                        {first + kGridSteps, ratio * neutral}});
      }
    }
  }
  return grid;
}

OmegaClasses branch_site(const Model& /*model*/) {
  Declaration positive = declare_positive_omega();
  Declaration omega = declare_purifying_omega();
  // The first and the last three are the starts of A1.
  positive.restarts = {{{1}, 0}, {{100}}, {{1.5}}, {{1}, 0}, {{1}}, {{1}}};
  omega.restarts = {{}, {}, {}, {}, {}, {{0.02}}};
  return {{omega, positive,
           declare_three_weights({{{0.5, 0.35, 0.15}},
                                  {{0.6, 0.38, 0.02}},
                                  {{0.3, 0.2, 0.5}},
                                  {{0.2, 0.1, 0.7}},
                                  {{0.7, 0.3, 0}, 2},
                                  {{0.5, 0.5, 0}, 2}})},
          choices_of_four(),
          [](const ad::Values& x) { return four_classes(x[0], x[1], x[2]); },
          grid_of_pairs};
}

OmegaClasses neutral_branch_site(const Model& /*model*/) {
  Declaration omega = declare_purifying_omega();
  omega.restarts = {{}, {}, {{0.02}}};
  return {
      {omega, declare_three_weights({{{0.7, 0.3, 0}, 2}, {{0.2, 0.1, 0.7}}, {{0.5, 0.5, 0}, 2}})},
      choices_of_four(),
      [](const ad::Values& x) { return four_classes(x[0], ad::ones({1}), x[1]); }};
}

}  // namespace

void add_branch_models(Catalog& catalog) {
  catalog.selection.insert(
      catalog.selection.end(),
      {{"branch", "an omega for each mark", by_mark, {"M0"}},
       {"A",
        "M1a, with some sites under positive selection on the branches #1",
        branch_site,
        {"M1a", "A1"}},
       {"A1", "the same with those sites neutral there", neutral_branch_site, {"M1a"}}});
}

}  // namespace felsen
