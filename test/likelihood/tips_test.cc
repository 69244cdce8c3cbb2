// Derivatives in the data: the partials at the tips, and the weights of the patterns.

#include "src/kernels/targets.h"
#include "test/support/problems.h"

namespace felsen {
namespace {

using ad::Value;
using ad::Values;
using testing::all_near;
using testing::random_tensor;

Process process_on(const Tree& tree, std::int64_t states, int categories) {
  const Value frequencies = softmax(random_tensor(1, {states}));
  const Value rates = random_tensor(2, {states * (states - 1) / 2});
  return SubstitutionProcess{reversible_rate_matrix(rates, frequencies), frequencies}
      .with_categories(gamma_rates(0.5, categories), ad::ones({categories}) / categories)
      .with_invariant_sites(0.2)
      .along(ad::tensor(tree.lengths()));
}

TEST(Tips, OtherPartialsEqualPatternsThatAreMadeOfThem) {
  testing::Random random(1);
  const Tree tree = testing::random_tree(random, 6, 1, 3);
  const SitePatterns patterns(testing::random_alignment(random, tree, 9), {}, tree.tip_names());
  const Value partials = random_tensor(3, {6, std::ssize(patterns.weights()), 4}, 0, 1);
  const Value weights = random_tensor(4, {std::ssize(patterns.weights())});
  const Process process = process_on(tree, 4, 2);
  const Pruning made(
      SitePatterns::from_partials(4, tree.tip_names(), partials.doubles(), weights.to_vector()));
  const Value topology = made.topology(tree);
  const auto results_of = [&](const Pruning& pruning) {
    return Values{pruning.log_likelihood(topology, process),
                  pruning.ancestral_states(topology, process)};
  };

  for (const Engine engine : testing::kEngines) {
    const Pruning changed =
        Pruning(patterns, {engine}).with_partials(partials).with_weights(weights);
    EXPECT_TRUE(all_near(results_of(changed), results_of(made)));
  }
  EXPECT_TRUE(all_near(results_of(made.with_partials(made.partials())), results_of(made)));
  EXPECT_THROW(made.with_partials(weights), ad::Error);
  EXPECT_THROW(made.with_weights(partials), ad::Error);
}

TEST(Tips, DerivativesInPartialsAndWeightsEqualDifferences) {
  testing::Random random(2);
  const Tree tree = testing::random_tree(random, 4);
  const SitePatterns patterns(testing::random_alignment(random, tree, 5), {}, tree.tip_names());
  const std::int64_t count = std::ssize(patterns.weights());
  const Process process = process_on(tree, 4, 2);
  for (const Engine engine : testing::kEngines) {
    const Pruning pruning(patterns, {engine});
    const auto f = [&](const Values& x) {
      return Values{pruning.with_partials(x[0]).with_weights(x[1]).log_likelihood(
          pruning.topology(tree), process)};
    };
    for (const ad::Shape& shape : {pruning.partials().shape(), ad::Shape{4, count, 4}}) {
      EXPECT_EQ(
          ad::check_gradients(f, {random_tensor(5, shape, 0.2, 0.9), random_tensor(6, {count})}),
          "");
    }
  }
}

TEST(Tips, EverySimdTargetEqualsTheGraphEngine) {
  struct Size {
    int states;
    int categories;
    int tips;
    std::size_t sites;
  };
  testing::Random random(3);
  const std::string chosen = kernels::simd_target().substr();  // A copy: the original changes.
  // The last two are rescaled, and have several shards.
  for (const Size size : {Size{4, 3, 7, 40}, {5, 2, 7, 40}, {4, 2, 400, 3}, {4, 2, 10, 7000}}) {
    const Tree tree = testing::random_tree(random, size.tips, 1, 3);
    const SitePatterns patterns(testing::random_alignment(random, tree, size.sites, "0123?"),
                                Alphabet::standard(size.states), tree.tip_names());
    const Process process = process_on(tree, size.states, size.categories);
    const auto derivatives = [&](Engine engine) {
      const Pruning pruning(patterns, {engine});
      const Values x = {0.9 * pruning.partials() + 0.02};
      const auto [first, second] = ad::jvp(ad::grad([&](const Values& y) {
                                             return pruning.with_partials(y[0]).log_likelihood(
                                                 pruning.topology(tree), process);
                                           }),
                                           x, {random_tensor(7, x[0].shape())});
      return Values{first[0], second[0]};
    };
    const Values wanted = derivatives(Engine::kGraph);
    for (const std::string& target : kernels::simd_targets()) {
      kernels::use_simd_target(target);
      EXPECT_TRUE(all_near(derivatives(Engine::kNative), wanted, 1e-8)) << target << size.tips;
    }
    kernels::use_simd_target(chosen);
  }
}

}  // namespace
}  // namespace felsen
