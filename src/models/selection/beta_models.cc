// Omegas from a beta distribution, with or without one more class (Yang et al. 2000).

#include <boost/math/special_functions/beta.hpp>

#include "felsen/ad.h"
#include "felsen/rates.h"
#include "src/models/catalog.h"
#include "src/support/limits.h"

namespace felsen {
namespace {

using ad::Value;

constexpr int kBins = 10;

Declaration declare_beta(std::vector<Restart> restarts) {
  return {.name = "beta",
          .meaning = "the two shapes of the distribution of omega",
          .domain = Domain::kPositive,
          .defaults = {0.4, 0.8},
          .is_list = true,
          .entry_names = {"p", "q"},
          .prior = Distribution{Distribution::kLognormal, {0, 1.5}},
          .computable = {limits::kSmallestBetaShape, limits::kLargestBetaShape},
          .tried = Interval{0.005, 1000},
          .restarts = std::move(restarts),
          .plateau = kInfinity};
}

OmegaClasses::Values with_one_more(const Value& shapes, const Value& omega, const Value& weights) {
  const Value shares = weights / sum(weights);
  return {ad::concat({beta_medians(shapes, kBins), omega}),
          ad::concat({broadcast_to(slice(shares, 0, 1) / kBins, {kBins}), slice(shares, 1, 2)})};
}

OmegaClasses beta_alone(const Model& /*model*/) {
  return {{declare_beta({{{0.03, 0.06}}})}, one_class_each(kBins), [](const ad::Values& x) {
            return OmegaClasses::Values{beta_medians(x[0], kBins), ad::ones({kBins}) / kBins};
          }};
}

/// Here the distribution is cut into bins of equal width.
OmegaGrid grid_of_shapes() {
  OmegaGrid grid{
      grid_omegas(), one_class_each(2 * kGridSteps + 1), {.first_positive = kGridSteps + 1}};
  const auto middle = [](int bin) { return (bin + 0.5) / kGridSteps; };
  for (int shapes = 0; shapes < kGridSteps * kGridSteps; ++shapes) {
    std::array<double, kGridSteps + 1> below{};
    for (int edge = 1; edge <= kGridSteps; ++edge) {
      below.at(edge) = boost::math::ibeta(2 * middle(shapes / kGridSteps),
                                          2 * middle(shapes % kGridSteps), 1.0 * edge / kGridSteps);
    }
    for (int others = 0; others < kGridSteps * kGridSteps; ++others) {
      const double share = middle(others / kGridSteps);
      auto& point = grid.mixtures.points.emplace_back();
      for (int bin = 0; bin < kGridSteps; ++bin) {
        point.push_back({bin, share * (below.at(bin + 1) - below.at(bin))});
      }
      point.push_back({kGridSteps + 1 + others % kGridSteps, 1 - share});
    }
  }
  return grid;
}

OmegaClasses beta_and_positive(const Model& /*model*/) {
  Declaration positive = declare_positive_omega();
  Declaration weights = declare_class_weights({0.9, 0.1});
  // The first is the start of M8a, and the last two are those of M7.
  positive.restarts = {{{1}, 0}, {{12}}, {{1.5}}, {{1}}, {{1}}};
  weights.restarts = {{{0.8, 0.2}}, {{0.99, 0.01}}, {{0.7, 0.3}}, {{1, 0}, 1}, {{1, 0}, 1}};
  return {{declare_beta({{{0.5, 3}}, {{0.3, 0.5}}, {{1, 5}}, {{0.4, 0.8}}, {{0.03, 0.06}}}),
           positive, weights},
          one_class_each(kBins + 1),
          [](const ad::Values& x) { return with_one_more(x[0], x[1], x[2]); },
          grid_of_shapes};
}

OmegaClasses beta_and_neutral(const Model& /*model*/) {
  Declaration shapes = declare_beta({{{0.4, 0.8}}, {{0.03, 0.06}}});
  Declaration weights = declare_class_weights({0.8, 0.2});
  shapes.defaults = {0.5, 3};
  weights.restarts = {{{1, 0}, 1}, {{1, 0}, 1}};
  return {{shapes, weights}, one_class_each(kBins + 1), [](const ad::Values& x) {
            return with_one_more(x[0], ad::ones({1}), x[1]);
          }};
}

}  // namespace

void add_beta_models(Catalog& catalog) {
  catalog.selection.insert(
      catalog.selection.end(),
      {{"M7", "ten classes from a beta distribution", beta_alone},
       {"M8", "those, and sites under positive selection", beta_and_positive, {"M7", "M8a"}},
       {"M8a", "those ten, and neutral sites", beta_and_neutral, {"M7"}}});
}

}  // namespace felsen
