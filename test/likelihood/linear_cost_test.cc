// The bytes that a recursion writes, copies included, grow no faster than its tree.
#include "src/ad/storage.h"
#include "test/support/problems.h"

namespace felsen {
namespace {

using ad::Callable;
using ad::ScalarFunction;
using ad::Value;
using ad::Values;

/// Makes a function of `2 * tips - 2` lengths.
using Problem = std::function<ScalarFunction(int tips)>;

void expect_linear_cost(const Problem& problem) {
  const std::vector<std::pair<const char*, std::function<Callable(ScalarFunction)>>> transforms = {
      {"value", [](auto f) { return [f](const Values& x) { return Values{f(x)}; }; }},
      {"gradient", [](auto f) { return ad::grad(f); }},
      {"forward over reverse",
       [](auto f) { return [f](const Values& x) { return ad::hvp(f, x, x); }; }},
      {"reverse over reverse",
       [](auto f) {
         return ad::grad([f](const Values& x) { return sum(ad::grad(f)(x)[0] * x[0]); });
       }},
  };
  for (const auto& [name, transform] : transforms) {
    SCOPED_TRACE(name);
    testing::for_each_tracing(1, [&, &make = transform](const testing::Tracing& trace) {
      const auto bytes = [&](int tips) {
        const Callable f = trace(0, make(problem(tips)));
        const Value lengths = ad::full({2 * tips - 2}, 0.1);
        const std::size_t before = ad::bytes_written();
        f({lengths});
        return static_cast<double>(ad::bytes_written() - before);
      };
      EXPECT_THAT(bytes(256) / bytes(64), ::testing::AllOf(::testing::Gt(3.5), ::testing::Le(4.5)));
    });
  }
}

TEST(LinearCost, Pruning) {
  for (const Engine engine : {Engine::kGraph, Engine::kEager}) {
    expect_linear_cost([engine](int tips) {
      testing::Random random(1);
      const Tree tree = testing::random_tree(random, tips, 2, 2);
      const Likelihood likelihood(testing::random_alignment(random, tree, 8), tree, {}, {engine});
      return [=, topology = likelihood.topology(tree)](const Values& x) {
        return likelihood(topology, x);
      };
    });
  }
}

// With no custom gradient, and with the update inside a branch inside a function.
TEST(LinearCost, ARecursionThatTheFrameworkDifferentiatesItself) {
  expect_linear_cost([](int tips) {
    const Tree tree = testing::ladder(tips, 1);
    const Value parents = ad::indices({tree.parents().begin(), tree.parents().end()});
    return [=](const Values& x) {
      const ad::Function join([&](Values in) {
        const Value parent = gather(parents, in[1]);
        const Value row = gather(in[0], parent) * cos(gather(x[0], in[1]) * gather(in[0], in[1]));
        const auto update = [&] { return ad::values(scatter(std::move(in[0]), parent, row)); };
        return ad::cond(in[1] < 1, [&] { return Values{in[0]}; }, update);
      });
      const auto step = [&](const Value& i, Values state) {
        return join(ad::values(std::move(state[0]), i));
      };
      return sum(ad::for_loop(2 * tips - 2, step, ad::values(ad::ones({2 * tips - 1, 8})))[0]);
    };
  });
}

}  // namespace
}  // namespace felsen
