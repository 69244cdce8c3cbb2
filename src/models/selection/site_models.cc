// A few omegas, among which the sites are divided (Nielsen and Yang 1998; Yang et al. 2000).

#include "felsen/ad.h"
#include "src/models/catalog.h"

namespace felsen {
namespace {

OmegaClasses nearly_neutral(const Model& /*model*/) {
  Declaration omega = declare_purifying_omega();
  Declaration weights = declare_class_weights({0.7, 0.3});
  weights.restarts = {{{1, 0}, 1}, {{0.5, 0.5}}};
  omega.restarts = {{}, {{0.02}}};
  return {{omega, weights}, one_class_each(2), [](const ad::Values& x) {
            return OmegaClasses::Values{ad::concat({x[0], ad::ones({1})}), x[1] / sum(x[1])};
          }};
}

OmegaGrid grid_of_three() {
  OmegaGrid grid{
      grid_omegas(), one_class_each(2 * kGridSteps + 1), {.first_positive = kGridSteps + 1}};
  for (const auto& [purifying, neutral, positive] : grid_weights()) {
    for (int low = 0; low < kGridSteps; ++low) {
      for (int high = 0; high < kGridSteps; ++high) {
        grid.mixtures.points.push_back(
            {{low, purifying}, {kGridSteps, neutral}, {kGridSteps + 1 + high, positive}});
      }
    }
  }
  return grid;
}

OmegaClasses positive_selection(const Model& /*model*/) {
  Declaration omega = declare_purifying_omega();
  Declaration positive = declare_positive_omega();
  Declaration weights = declare_class_weights({0.6, 0.3, 0.1});
  weights.restarts = {
      {{0.7, 0.3, 0}, 2}, {{0.6, 0.39, 0.01}}, {{0.5, 0.1, 0.4}}, {{0.5, 0.5, 0}, 2}};
  positive.restarts = {{}, {{12}}, {{1.5}}};
  omega.restarts = {{}, {{0.1}}, {{0.3}}, {{0.02}}};
  return {{omega, positive, weights},
          one_class_each(3),
          [](const ad::Values& x) {
            return OmegaClasses::Values{ad::concat({x[0], ad::ones({1}), x[1]}), x[2] / sum(x[2])};
          },
          grid_of_three};
}

OmegaClasses discrete(const Model& /*model*/) {
  Declaration omega = declare_omega({0.1, 0.8, 3}, true);
  Declaration weights = declare_class_weights({0.5, 0.35, 0.15});
  omega.restarts = {{{0.1, 1, 3}, 1}, {{0.1, 1, 12}}, {{0.01, 0.15, 0.8}}, {{0.02, 1, 3}, 1}};
  weights.restarts = {
      {{0.6, 0.3, 0.1}}, {{0.6, 0.39, 0.01}}, {{0.4, 0.4, 0.2}}, {{0.5, 0.49, 0.01}}};
  return {{omega, weights}, one_class_each(3), [](const ad::Values& x) {
            return OmegaClasses::Values{x[0], x[1] / sum(x[1])};
          }};
}

}  // namespace

void add_site_models(Catalog& catalog) {
  catalog.selection.insert(
      catalog.selection.end(),
      {{"M1a", "purifying and neutral sites", nearly_neutral},
       {"M2a", "those, and sites under positive selection", positive_selection, {"M0", "M1a"}},
       {"M3", "three classes of any omegas", discrete, {"M0", "M1a", "M2a"}}});
}

}  // namespace felsen
