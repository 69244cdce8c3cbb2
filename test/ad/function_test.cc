#include <thread>

#include "test/support/tensors.h"

namespace felsen::ad {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using testing::near;

TEST(Function, TracesOncePerListOfTypes) {
  const Function twice([](const Values& x) { return Values{2.0 * x[0]}; });
  EXPECT_TRUE(near(twice({tensor({1, 2})})[0], {2, 4}));
  EXPECT_TRUE(near(twice({tensor({3, 4})})[0], {6, 8}));
  EXPECT_EQ(twice.trace_count(), 1);
  EXPECT_TRUE(near(twice({5.0})[0], {10}));
  EXPECT_EQ(twice.trace_count(), 2);
}

TEST(Function, ACachedTraceShowsItsCapturesToATape) {
  const Value weight = 3.0;
  const Function inner([&](const Values& x) { return Values{x[0] * weight * weight}; });
  const Function outer([&](const Values& x) { return inner(x); });
  outer({1.0});
  GradientTape tape;
  tape.watch(weight);
  EXPECT_EQ(tape.gradient(outer({2.0})[0], weight).item(), 12);
  EXPECT_EQ(outer.trace_count(), 1);
}

TEST(Function, ATraceThatCapturedASymbolIsNotKept) {
  Value scale;
  const Function inner([&](const Values& x) { return Values{x[0] * scale}; });
  const Function outer([&](const Values& x) {
    scale = x[0];
    const Value first = inner({x[1]})[0];
    scale = x[0] + 1.0;
    return Values{first, inner({x[1]})[0]};
  });
  EXPECT_TRUE(near(stack(outer({2.0, 10.0})), {20, 30}));
}

TEST(Function, ALiteralCanBeWatchedAndCaptured) {
  const Function slope([](const Values& count) {
    const Value x = 3.0;
    GradientTape tape;
    tape.watch(x);
    const auto times_x = [&](const Value&, const Values& y) { return Values{y[0] * x}; };
    return Values{tape.gradient(for_loop(count[0], times_x, {1.0})[0], x)};
  });
  EXPECT_EQ(slope({3})[0].item(), 27);
}

TEST(Function, AnUnusedResultDoesNotSpoilTheGradient) {
  const Function both([](const Values& x) { return Values{2.0 * x[0], sum(sqrt(x[0]))}; });
  const auto first = [&](const Values& x) { return sum(both(x)[0]); };
  EXPECT_TRUE(near(grad(first)({zeros({5})})[0], {2, 2, 2, 2, 2}));
}

TEST(Function, TheSwitchMakesValuesConcrete) {
  std::vector<double> seen;
  const Function f([&](const Values& x) {
    const auto step = [&](const Value&, const Values& y) {
      seen.push_back(y[0].item());
      return Values{y[0] * 2.0};
    };
    return for_loop(3, step, x);
  });
  const RunEagerly eagerly;
  EXPECT_EQ(f({1.0})[0].item(), 8);
  EXPECT_TRUE(near(seen, {1, 2, 4}));
  EXPECT_EQ(f.trace_count(), 0);
}

TEST(Function, TheDumpShowsCapturesAtEachDepth) {
  const Value order = indices({1, 0});
  const auto swap = [&](const Value&, const Values& x) { return Values{gather(x[0], order)}; };
  const Function f([&](const Values& x) { return for_loop(3, swap, x); }, "swaps");
  EXPECT_THAT(f.dump({tensor({1, 2})}),
              AllOf(HasSubstr("swaps(%0: f64[2]) captures(%1: i64[2]) {"),
                    ::testing::ContainsRegex("do\\(.*\\) captures\\(.*i64\\[2\\]\\)"),
                    HasSubstr("= gather(")));
}

TEST(Function, ServesSeveralThreadsAtOnce) {
  const Value weights = tensor({1, 2, 3, 4, 5, 6});
  const Function power([&](const Values& in) {
    const auto step = [&](const Value&, const Values& y) { return Values{y[0] * in[0]}; };
    return Values{sum(for_loop(in[1], step, {weights})[0])};
  });
  std::vector<double> curvatures(4);
  {
    std::vector<std::jthread> threads;
    for (std::size_t t = 0; t < curvatures.size(); ++t) {
      threads.emplace_back([&, t] {
        const auto f = [&](const Values& in) { return power(in)[0]; };
        for (int repeat = 0; repeat < 50; ++repeat) {
          curvatures[t] += hvp(f, {2.0, t + 1}, {1.0, Value()})[0].item() / 50;
        }
      });
    }
  }
  EXPECT_TRUE(near(curvatures, {0, 21 * 2, 21 * 12, 21 * 48}));
}

/// An operation from outside the library, with a kernel and rules of its own.
const Primitive kCube({
    .name = "test_cube",
    .infer = [](const Attribute&, const Types& operands) { return operands; },
    .kernel =
        [](Launch& launch) {
          std::ranges::transform(launch.operands[0].doubles(), launch.allocate().begin(),
                                 [](double x) { return x * x * x; });
        },
    .jvp =
        [](Call call, const Values& tangents) {
          const Value x = call.operands[0];
          return Duals{call.run(), {3.0 * x * x * tangents[0]}};
        },
    .vjp =
        [](Call call, const Mask&) {
          auto pullback = [x = call.operands[0]](Cotangents& cotangents) {
            cotangents.add(0, 3.0 * x * x * cotangents.outputs[0]);
          };
          return Recorded{call.run(), pullback, {}};
        },
});

TEST(Primitive, AUsersOperationComposesLikeAnyOther) {
  const Function cubes([](const Values& x) {
    return vectorized_map([](const Values& row) { return kCube.bind(row); }, x);
  });
  EXPECT_TRUE(near(cubes({tensor({1, 2})})[0], {1, 8}));
  EXPECT_EQ(check_gradients(cubes, {tensor({1, 2})}, {.order = 3}), "");
  EXPECT_THAT(registered_primitives(), ::testing::Contains(&kCube));
}

TEST(Primitive, ADefinitionSuppliesEveryRule) {
  const Primitive softplus(
      with_definition({.name = "test_softplus"},
                      [](const Attribute&, const Values& x) { return Values{log1p(exp(x[0]))}; }));
  const Function f([&](const Values& x) { return softplus.bind(x); });
  EXPECT_TRUE(near(f({0.0})[0], {std::log(2)}));
  EXPECT_EQ(check_gradients(f, {tensor({-1, 2})}), "");
}

}  // namespace
}  // namespace felsen::ad
