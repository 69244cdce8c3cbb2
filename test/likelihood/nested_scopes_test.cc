// A traced gradient calls a traced log-likelihood, which maps a custom-gradient function that holds
// a loop. The backward function gathers with an index tensor from outside all those scopes.
#include "test/support/problems.h"

namespace felsen {
namespace {

using ad::Callable;
using ad::Value;
using ad::Values;
using testing::for_each_tracing;
using testing::near;
using testing::Tracing;

// The three-taxon example of treeflow (Swanepoel et al. 2022), and its known answers.
constexpr double kLogLikelihood = -88.86355638556158;
constexpr std::array kSlopes = {19.4939659608, -2.8487883071, -17.5727384197, -17.5727384197};

SitePatterns hello() {
  return {{{{"mars", "CCGAG-AGCAGCAATGGAT-GAGGCATGGCG"},
            {"saturn", "GCGCGCAGCTGCTGTAGATGGAGGCATGACG"},
            {"jupiter", "GCGCGCAGCAGCTGTGGATGGAAGGATGACG"}}},
          {},
          {"mars", "saturn", "jupiter"}};
}

Value frequencies() { return ad::tensor({0.23, 0.27, 0.24, 0.26}); }

Value hky_matrices(const Value& lengths) {
  return transition_matrices(reversible_rate_matrix(ad::tensor({1, 2, 1, 1, 2, 1}), frequencies()),
                             lengths);
}

/// Checks a function from the transition matrices of one tree to its log-likelihood, whose rule is
/// `factor` times the true one.
void expect_known_answers(const Callable& of_one_tree, const std::vector<double>& lengths,
                          double factor) {
  for_each_tracing(3, [&](const Tracing& trace) {
    const Callable per_tree = trace(0, of_one_tree);
    const Callable log_likelihood = trace(1, [&](const Values& x) {
      return Values{sum(ad::map(per_tree, {hky_matrices(x[0])})[0])};
    });
    const Callable gradients = trace(2, [&](const Values& x) {
      ad::GradientTape tape(ad::GradientTape::kPersistent);
      tape.watch(x);
      const Value y = log_likelihood(x)[0];
      return Values{y, tape.gradient(y, x[0]), tape.gradient(y * y, x[0])};
    });
    const Values results = gradients({ad::tensor(lengths, {1, 4})});
    const Value slopes = factor * ad::tensor({kSlopes.begin(), kSlopes.end()});
    EXPECT_NEAR(results[0].item(), kLogLikelihood, 1e-11);
    EXPECT_TRUE(near(results[1], slopes.to_vector(), 1e-10));
    EXPECT_TRUE(near(results[2], (2 * kLogLikelihood * slopes).to_vector(), 1e-10));
  });
}

/// Nodes 0 to 2 are the tips, 3 joins the first two, and 4 is the root.
Callable hand_written_recursion(double factor) {
  const SitePatterns patterns = hello();
  const auto size = static_cast<std::int64_t>(patterns.size());
  std::vector<double> start(size * 5 * 4, 1);
  for (std::int64_t i = 0; i < size * 3 * 4; ++i) {
    start[i] = patterns.partials(i / (4 * size), i % size)[i / size % 4];
  }
  const Value initial = ad::tensor(start, {5, 4, size});
  const Value weights = ad::tensor(patterns.weights());
  const Value postorder = ad::indices({0, 1, 3, 2});
  const Value preorder = ad::indices({2, 3, 0, 1});
  const Value parents = ad::indices({3, 3, 4, 4});
  const Value siblings = ad::indices({1, 0, 3, 2});

  return ad::custom_gradient([=](const Values& x) {
    const auto message = [&](const Value& partials, const Value& node) {
      return matmul(gather(x[0], node), gather(partials, node));
    };
    const auto up = [&](const Value& i, const Values& state) {
      const Value node = gather(postorder, i);
      const Value parent = gather(parents, node);
      return Values{scatter(state[0], parent, gather(state[0], parent) * message(state[0], node))};
    };
    const Value partials = ad::for_loop(4, up, {initial})[0];
    const Value root = expand_dims(frequencies(), 1);
    const Value likelihoods = sum(root * gather(partials, 4), 0);
    return ad::with_gradient({sum(weights * log(likelihoods))}, [&](const Values& dy) {
      const auto down = [&](const Value& i, const Values& state) {
        const Value node = gather(preorder, i);
        const Value above =
            gather(state[0], gather(parents, node)) * message(partials, gather(siblings, node));
        return Values{
            scatter(state[0], node, matmul(gather(x[0], node), above, {.left = true})),
            scatter(state[1], node, matmul(above, gather(partials, node), {.right = true}))};
      };
      const Value at_root = scatter(ad::zeros(partials.shape()), 4, root * weights / likelihoods);
      return Values{factor * dy[0] * ad::for_loop(4, down, {at_root, ad::zeros(x[0].shape())})[1]};
    });
  });
}

TEST(NestedScopes, AHandWrittenRecursion) {
  for (const double factor : {1.0, 2.0}) {
    expect_known_answers(hand_written_recursion(factor), {0.1, 0.1, 0.3, 0.2}, factor);
  }
}

Callable own_pruning(Engine engine) {
  const Pruning pruning(hello(), {engine});
  const Value topology = pruning.topology(parse_tree("((mars,saturn),jupiter);"));
  const Value root = expand_dims(frequencies(), 0);
  return [=](const Values& x) {
    return Values{pruning.log_likelihood(topology, {expand_dims(x[0], 1), root})};
  };
}

TEST(NestedScopes, TheLibrarysOwnPruning) {
  for (const Engine engine : testing::kEngines) {
    const Callable prune = own_pruning(engine);
    expect_known_answers(prune, {0.1, 0.1, 0.2, 0.3}, 1);
    const Callable doubled = ad::custom_gradient([&](const Values& x) {
      return ad::with_gradient(
          prune(x), [&](const Values& dy) { return ad::vjp(prune, x).pullback({2.0 * dy[0]}); });
    });
    expect_known_answers(doubled, {0.1, 0.1, 0.2, 0.3}, 2);
  }
}

// Differentiating the loop itself would save residuals on stacks.
TEST(NestedScopes, TheGraphEngineRunsItsRegisteredPreOrderPass) {
  const Callable prune = own_pruning(Engine::kGraph);
  const ad::Function gradient(ad::grad([&](const Values& x) { return prune(x)[0]; }));
  const std::string graph = gradient.dump({hky_matrices(ad::ones({4}))});
  const std::size_t rule = graph.find("custom_gradient_with_residuals");
  ASSERT_NE(rule, std::string::npos);
  const std::size_t forward = graph.find("forward(", rule);
  const std::size_t backward = graph.find("backward(", rule);
  EXPECT_THAT(graph.substr(forward, backward - forward),
              ::testing::AllOf(::testing::HasSubstr("= while("),
                               ::testing::Not(::testing::HasSubstr("= push("))));
  EXPECT_NE(graph.find("= while(", backward), std::string::npos);
}

}  // namespace
}  // namespace felsen
