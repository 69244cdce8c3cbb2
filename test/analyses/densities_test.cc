// Priors against numerical integrals, and transforms against their definitions.
#include <cmath>
#include <numbers>

#include "src/analyses/posterior/joint_model.h"
#include "src/analyses/posterior/ratio_transform.h"
#include "test/support/problems.h"

namespace felsen {
namespace {

using ad::tensor;
using ad::Value;
using ad::Values;
using testing::error_of;
using testing::near;
using testing::says;

template <class F>
double integral(double from, double to, const F& f, int steps = 4000) {
  const double width = (to - from) / steps;
  double total = 0;
  for (int i = 0; i < steps; ++i) total += width * f(from + (i + 0.5) * width);
  return total;
}

TEST(Distribution, EachIntegratesToOneAndHasItsMean) {
  using enum Distribution::Kind;
  const std::vector<std::pair<Distribution, double>> cases = {
      {{kNormal, {2, 0.5}}, 2},   {{kLognormal, {0.2, 0.4}}, std::exp(0.28)},
      {{kGamma, {3, 4}}, 0.75},   {{kExponential, {2}}, 0.5},
      {{kBeta, {2, 6}}, 0.25},    {{kUniform, {-1, 3}}, 1},
      {{kDirichlet, {3, 2}}, 0.6}};
  for (const auto& test : cases) {
    const Distribution& distribution = test.first;
    const bool is_pair = distribution.kind == kDirichlet;
    const auto density = [&](double x) {
      if (is_pair && (x < 0 || x > 1)) return 0.0;
      return exp(distribution.log_density(is_pair ? tensor({5 * x, 5 - 5 * x}) : tensor({x})))
          .item();
    };
    EXPECT_NEAR(integral(-2, 8, density, 2000), 1, 1e-3);
    EXPECT_NEAR(integral(-2, 8, [&](double x) { return x * density(x); }, 2000), test.second, 1e-3);
  }
  EXPECT_NEAR(Distribution({kGamma, {1, 4}}).log_density(tensor({0})).item(), std::log(4), 1e-15);
}

/// Serial tips, a polytomy, a branch of length zero, and an only child.
const char* const kAwkward = "(((a:1,b:0.5,c:0):1,(d:0.25):1.5):1,(e:2.25,f:0.5):0.75);";

/// Counts the lineages at each time.
double coalescent_by_quadrature(const TimeTree& tree, const std::function<double(double)>& size) {
  const std::vector<double> heights = tree.by_node(tree.written_heights());
  const auto rate = [&](double t) {
    double k = 0;
    for (int node = 0; node < tree.tree().root(); ++node) {
      if (heights[node] < t && t < heights[tree.tree().parents()[node]]) ++k;
    }
    return k * (k - 1) / 2 / size(t);
  };
  double total = -integral(0, 3, rate, 12'000);
  for (const int node : tree.internal_nodes()) {
    total -= (tree.tree().children(node).size() - 1.0) * std::log(size(heights[node]));
  }
  return total;
}

/// `values` has a vector for each of the tree prior's parameters.
double log_density(const TimeTree& tree, const TreePrior& prior, Values values) {
  PosteriorOptions options{Clock(), prior};
  if (prior.model.starts_with("sky"))
    options.values["log_population_sizes"] = values[0].to_vector();
  const TimeModel model(options, tree.tree().branch_count(), tree.written_heights());
  model.require_suitable(tree);
  values.insert(values.begin(), {tensor(tree.written_heights()), tensor({1})});
  const double density = model.log_density(tree, values).item();
  if (prior.model == "yule" || prior.model == "birth_death") {
    // They have no intensity, and their factors leave out the count of the orders.
    const Value merges = tree.merge_heights(values[0]);
    const double of_factors =
        sum(model.factors(merges, values).merge).item() +
        sum(model.factors(tensor({tree.written_heights().back()}), values).root).item();
    const double count = merges.shape()[0];
    EXPECT_NEAR(density - of_factors, prior.model == "yule" ? 0 : -std::lgamma(count + 1), 1e-9);
  }
  return density;
}

TEST(TreePrior, CoalescentsEqualTheirIntegrals) {
  const TimeTree tree(parse_tree(kAwkward), {});
  const auto density = [&](const TreePrior& prior, const Values& values) {
    return log_density(tree, prior, values);
  };
  EXPECT_NEAR(density({}, {tensor({2})}), coalescent_by_quadrature(tree, [](double) { return 2; }),
              1e-9);
  for (const double growth : {0.7, -0.4, 0.004, 0.0}) {
    EXPECT_NEAR(density({"exponential_coalescent"}, {tensor({2}), tensor({growth})}),
                coalescent_by_quadrature(tree, [&](double t) { return 2 * std::exp(-growth * t); }),
                1e-6);
  }
  const double steps = std::log(3 / (2 * std::numbers::pi)) - 1.5 * (1 + 4);
  EXPECT_NEAR(density({"skygrid", {{"cutoff", 2.2}}}, {tensor({0, 1, -1}), tensor({3})}) - steps,
              coalescent_by_quadrature(tree,
                                       [](double t) {
                                         return std::exp(t < 1.1 ? 0 : t < 2.2 ? 1 : -1);
                                       }),
              1e-6);
}

TEST(TreePrior, SkyglideEqualsItsIntegralAndHasADefaultCutoff) {
  const TimeTree tree(parse_tree(kAwkward), {});
  const double steps = std::log(3 / (2 * std::numbers::pi)) - 1.5 * (1 + 4);
  const auto size = [](double t) {
    return std::exp(t < 0.75 ? t / 0.75 : std::max(3 - 2 * t / 0.75, -1.0));
  };
  EXPECT_NEAR(log_density(tree, {"skyglide"}, {tensor({0, 1, -1}), tensor({3})}) - steps,
              coalescent_by_quadrature(tree, size), 1e-5);
}

TEST(TreePrior, BirthDeathWithoutDeathIsYuleAndBothRefuseSerialTips) {
  const TimeTree tree(parse_tree("((a:1,b:1):2,(c:2,d:2):1);"), {});
  const double yule = log_density(tree, {"yule"}, {tensor({0.4})});
  EXPECT_NEAR(yule, 3 * std::log(0.4) - 0.4 * 9, 1e-14);
  EXPECT_NEAR(log_density(tree, {"birth_death"}, {tensor({0.4}), tensor({0}), tensor({1})}),
              yule + std::log(8.0 / 6), 1e-14);
  EXPECT_THAT(
      error_of([] { log_density(TimeTree(parse_tree(kAwkward)), {"yule"}, {tensor({1})}); }),
      says("yule", "one age"));
}

TEST(RatioTransform, EqualsItsRecursionOnRandomTreesWithLimits) {
  testing::Random random(4);
  for (int trial = 0; trial < 30; ++trial) {
    const TimeTree tree(
        trial == 0 ? testing::ladder(70, 0.1) : testing::random_tree(random, 2 + trial, 2, 2), {});
    const std::vector<double> written = tree.written_heights();
    std::vector<Interval> limits(written.size());
    std::vector<double> ratios;
    for (std::size_t i = 0; i < written.size(); ++i) {
      if (trial % 2 == 1 && random() % 3 == 0) limits[i] = {0.9 * written[i], 1.1 * written[i]};
      ratios.push_back(i + 1 < written.size() ? testing::uniform(random, 0.7, 0.95) : written[i]);
    }
    const RatioTransform transform(tree, limits);
    const Value heights = transform.heights(tensor(ratios));

    std::vector<double> floors = tree.by_node(std::vector<double>(written.size()));
    const std::vector<double> all = tree.by_node(heights.doubles());
    double log_jacobian = 0;
    for (const int node : tree.tree().postorder()) {
      if (node == tree.tree().root()) break;
      const int parent = tree.tree().parents()[node];
      if (const int place = tree.place_of(node); place >= 0) {
        floors[node] = std::max(floors[node], limits[place].low);
        const double room = std::min(all[parent], limits[place].high) - floors[node];
        EXPECT_NEAR(all[node], floors[node] + ratios[place] * room, 1e-12);
        log_jacobian += std::log(room);
      }
      floors[parent] = std::max(floors[parent], floors[node]);
    }
    EXPECT_NEAR(transform.log_jacobian(heights).item(), log_jacobian, 1e-7);
    EXPECT_TRUE(near(transform.heights(tensor(transform.ratios(written))), written));
  }
}

TEST(RatioTransform, CurvaturesAreThoseOfASumOfSquaresOverTheBranches) {
  testing::Random random(5);
  const TimeTree tree(testing::random_tree(random, 30, 2, 2), {});
  const std::vector<double> heights = tree.written_heights();
  std::vector<Interval> limits(heights.size());
  for (std::size_t i = 0; i < limits.size(); i += 3) limits[i].high = 1.01 * heights[i];
  const RatioTransform transform(tree, limits);
  std::vector<double> weights;
  std::vector<double> above(heights.size());
  std::vector<double> to_tips(heights.size());
  for (int node = 0; node < tree.tree().root(); ++node) {
    weights.push_back(testing::uniform(random, 0.5, 2));
    (tree.tree().is_tip(node) ? to_tips[tree.place_of(tree.tree().parents()[node])]
                              : above[tree.place_of(node)]) += weights.back();
  }
  const std::vector<double> curvatures = transform.curvatures(heights, above, to_tips);

  for (std::size_t i = 0; i < heights.size(); ++i) {
    std::vector<double> ratios = transform.ratios(heights);
    ratios[i] += 1e-7;
    const Value slopes =
        (tree.durations(transform.heights(tensor(ratios))) - tree.durations(tensor(heights))) /
        1e-7;
    EXPECT_NEAR(curvatures[i], sum(tensor(weights) * slopes * slopes).item(), 1e-5) << i;
  }
}

TEST(RatioTransform, LimitsThatClashAreRefused) {
  const TimeTree tree(parse_tree("((a:1,b:1):2,c:3);"), {});
  EXPECT_THAT(error_of([&] { RatioTransform(tree, {{5, 6}, {1, 4}}); }),
              says("the root", "at most 4", "at least 5"));
}

}  // namespace
}  // namespace felsen
