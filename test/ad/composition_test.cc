// Compositions on which other frameworks fail, each traced and untraced in every combination.
#include "test/support/tensors.h"

namespace felsen::ad {
namespace {

using testing::all_near;
using testing::for_each_tracing;
using testing::near;
using testing::Tracing;

void expect_partition_then_loop(const Callable& body, const std::vector<double>& gradient,
                                const std::vector<double>& product) {
  const Value mu = broadcast_to(tensor({3, 2, 1}), {3, 3});
  const Value parts = indices({1, 0, 0});
  for_each_tracing(3, [&](const Tracing& trace) {
    const Callable f = trace(0, [&](const Values& x) {
      const Value block = dynamic_partition(x[0], parts, 2)[0];
      return for_loop(1, [&](const Value&, const Values& state) { return body(state); }, {block});
    });
    const Callable slope = trace(1, grad([&](const Values& x) { return sum(f(x)[0]); }));
    const Callable both = trace(2, [&](const Values& x) {
      const ForwardAccumulator accumulator(x, {ones({3, 3})});
      const Value g = slope(x)[0];
      return Values{g, accumulator.jvp(g)};
    });
    EXPECT_TRUE(all_near(both({mu}), {tensor(gradient, {3, 3}), tensor(product, {3, 3})}));
  });
}

TEST(Composition, PartitionThenLoop) {
  expect_partition_then_loop([](Values x) { return x; }, {0, 0, 0, 1, 1, 1, 1, 1, 1},
                             std::vector<double>(9, 0));
}

TEST(Composition, PartitionThenLoopThatCubes) {
  expect_partition_then_loop([](const Values& x) { return Values{x[0] * x[0] * x[0]}; },
                             {0, 0, 0, 27, 12, 3, 27, 12, 3}, {0, 0, 0, 18, 12, 6, 18, 12, 6});
}

/// One step of Hamiltonian Monte Carlo for each chain. The state is the position, the log density
/// and its gradient.
Values hmc_step(const Callable& density_and_slope, const Value& key, const Values& state) {
  constexpr double kStep = 0.1;
  const Shape chains = state[0].shape();
  const Value momentum = random_normal(fold_in(key, 0), chains);
  const auto leapfrog = [&](const Value&, const Values& now) {
    const Value halfway = now[3] + kStep / 2 * now[2];
    const Value position = now[0] + kStep * halfway;
    const Values there = density_and_slope({position});
    return Values{position, there[0], there[1], halfway + kStep / 2 * there[1]};
  };
  const Values end = for_loop(5, leapfrog, {state[0], state[1], state[2], momentum});
  const Value gain = end[1] - state[1] - 0.5 * (end[3] * end[3] - momentum * momentum);
  const Value accept = log(random_uniform(fold_in(key, 1), chains)) < gain;
  return {where(accept, end[0], state[0]), where(accept, end[1], state[1]),
          where(accept, end[2], state[2])};
}

Value sample_normal(const Tracing& trace, std::int64_t chains, std::int64_t draws) {
  const Callable log_density = trace(0, [](const Values& x) {
    return vectorized_map([](const Values& one) { return Values{-0.5 * one[0] * one[0]}; }, x);
  });
  const Callable density_and_slope = trace(1, [&](const Values& x) {
    GradientTape tape;
    tape.watch(x);
    const Value density = log_density(x)[0];
    return Values{density, tape.gradient(density, x[0])};
  });
  const Callable run = trace(2, [&](const Values& in) {
    const Value& burn_in = in[1];
    const auto draw = [&](const Value& i, Values state) {
      Value trail = std::move(state.back());
      state.pop_back();
      const auto step = [&](const Value& j, const Values& now) {
        return hmc_step(density_and_slope, fold_in(fold_in(7, i), j), now);
      };
      state = for_loop(where(equal(i, 0), burn_in + 1, 1), step, std::move(state));
      state.push_back(scatter(std::move(trail), i, state[0]));
      return state;
    };
    const Values start = density_and_slope({in[0]});
    return Values{for_loop(draws, draw, {in[0], start[0], start[1], zeros({draws, chains})})[3]};
  });
  return run({full({chains}, 20.0), 100})[0];
}

TEST(Composition, ASamplerRunsOnABatchOfAnySize) {
  for (const std::int64_t chains : {1, 2, 7}) {
    SCOPED_TRACE(chains);
    // Successive draws have correlation cos(0.5), so these bounds are four standard errors.
    const std::int64_t draws = 28000 / chains;
    const Value x = sample_normal(Tracing(~0U), chains, draws);
    EXPECT_NEAR(sum(x).item() / 28000, 0, 0.095);
    EXPECT_NEAR(sum(x * x).item() / 28000, 1, 0.095);
    for_each_tracing(3, [&](const Tracing& trace) {
      EXPECT_TRUE(all_near({sample_normal(trace, chains, 50)}, {gather(x, arange(50))}));
    });
  }
}

TEST(Composition, TheGradientOfAGatherIsAnOrdinaryTensor) {
  for_each_tracing(2, [](const Tracing& trace) {
    const Callable first = trace(0, [](const Values& x) { return Values{gather(x[0], 0)}; });
    const Callable slope = trace(1, grad([&](const Values& x) { return first(x)[0]; }));
    EXPECT_TRUE(all_near(slope({tensor({1})}), {tensor({1})}));
  });
}

TEST(Composition, SeveralTargets) {
  for_each_tracing(2, [](const Tracing& trace) {
    const auto gradients = [&](const Callable& targets, const std::vector<double>& weights) {
      return trace(1, [&](const Values& sources) {
        GradientTape tape;
        tape.watch(sources);
        Values seeds;
        for (const double weight : weights) seeds.push_back(weight == 1 ? Value() : Value(weight));
        return tape.gradients(trace(0, targets)(sources), sources, seeds);
      })({3.0, 2.0});
    };
    const auto apart = [](const Values& v) { return Values{2 * v[0], 3 * v[1]}; };
    EXPECT_TRUE(all_near(gradients(apart, {}), {2.0, 3.0}));
    const auto with_source = [](const Values& v) { return Values{v[0] * v[1], v[0]}; };
    EXPECT_TRUE(all_near(gradients(with_source, {1, 2}), {4.0, 3.0}));
    const auto chained = [](const Values& v) {
      const Value product = v[0] * v[1];
      return Values{product, product * product};
    };
    EXPECT_TRUE(all_near(gradients(chained, {5, 1}), {2.0 * 17, 3.0 * 17}));
  });
}

TEST(Composition, APersistentTapeAnswersForIntermediateAndUnconnectedSources) {
  for_each_tracing(1, [](const Tracing& trace) {
    const Callable f = trace(0, [](const Values& in) {
      GradientTape tape(GradientTape::kPersistent);
      tape.watch(in);
      const Value y = in[0] * in[0];
      const Value z = y * y;
      Values results = tape.gradients({z}, {in[0], y, in[1]});
      results.push_back(tape.gradient(y, in[0]));
      return results;
    });
    EXPECT_TRUE(all_near(f({3.0, tensor({1, 1})}), {108.0, 18.0, tensor({0, 0}), 6.0}));
  });
}

TEST(Composition, AccumulatorOverTape) {
  for_each_tracing(2, [](const Tracing& trace) {
    const Callable cubes = trace(0, [](const Values& v) { return Values{sum(pow(v[0], 3))}; });
    const Callable both = trace(1, [&](const Values& v) {
      const ForwardAccumulator accumulator(v, {tensor({1, 0})});
      GradientTape tape;
      tape.watch(v);
      const Value gradient = tape.gradient(cubes(v)[0], v[0]);
      return Values{gradient, accumulator.jvp(gradient)};
    });
    EXPECT_TRUE(all_near(both({tensor({1, 2})}), {tensor({3, 12}), tensor({6, 0})}));
  });
}

TEST(Composition, NestedDerivativesKeepTheirPerturbationsApart) {
  using Mode = Value (*)(const Callable&, const Value&);
  const Mode forward = [](const Callable& f, const Value& x) {
    return jvp(f, {x}, {1.0}).tangents[0];
  };
  const Mode reverse = [](const Callable& f, const Value& x) {
    return vjp(f, {x}).pullback({1.0})[0];
  };
  for (const Mode outer : {forward, reverse}) {
    for (const Mode inner : {forward, reverse}) {
      for_each_tracing(3, [&](const Tracing& trace) {
        const Callable f = trace(1, [&](const Values& x) {
          const Callable plus_x = trace(0, [&](const Values& y) { return Values{x[0] + y[0]}; });
          return Values{x[0] * inner(plus_x, x[0])};
        });
        const Callable slope = trace(2, [&](const Values& x) { return Values{outer(f, x[0])}; });
        EXPECT_TRUE(near(slope({1.0})[0], {1}));
      });
    }
  }
}

}  // namespace
}  // namespace felsen::ad
