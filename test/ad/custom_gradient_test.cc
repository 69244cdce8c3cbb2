#include <cmath>

#include "test/support/tensors.h"

namespace felsen::ad {
namespace {

using testing::all_near;
using testing::for_each_tracing;
using ::testing::HasSubstr;
using testing::near;
using testing::Tracing;

/// The cube, with a rule that is `factor` times the true one.
Callable cube(double factor) {
  return custom_gradient([factor](const Values& x) {
    const Value square = x[0] * x[0];
    return with_gradient({square * x[0]},
                         [&](const Values& dy) { return Values{3 * factor * square * dy[0]}; });
  });
}

TEST(CustomGradient, TheRuleRunsInBothModesAndAtSecondOrder) {
  for_each_tracing(2, [](const Tracing& trace) {
    const Callable doubled = trace(0, cube(2));
    const auto f = [&](const Values& x) { return doubled(x)[0]; };
    const Callable derivatives = trace(1, [&](const Values& x) {
      const auto slope = [&](const Values& y) { return grad(f)(y)[0]; };
      return Values{f(x), slope(x), jvp(doubled, x, {1.0}).tangents[0], hvp(f, x, {1.0})[0],
                    grad(slope)(x)[0]};
    });
    EXPECT_TRUE(all_near(derivatives({2.0}), {8.0, 24.0, 24.0, 24.0, 24.0}));
  });
}

TEST(CustomGradient, BatchingKeepsTheRule) {
  const auto f = [](const Values& x) { return sum(vectorized_map(cube(2), x)[0]); };
  EXPECT_TRUE(near(grad(f)({tensor({1, 2})})[0], {6, 24}));
  const auto slope = grad([](const Values& x) { return cube(2)(x)[0]; });
  EXPECT_TRUE(near(vectorized_map(slope, {tensor({1, 2})})[0], {6, 24}));
}

TEST(CustomGradient, ARegisteredForwardRuleIsPreferred) {
  const Callable f = custom_gradient([](const Values& x) {
    return with_gradient(
        x, [](const Values& dy) { return Values{2.0 * dy[0]}; },
        [](const Values& dx) { return Values{5.0 * dx[0]}; });
  });
  EXPECT_EQ(jvp(f, {1.0}, {1.0}).tangents[0].item(), 5);
  EXPECT_EQ(vjp(f, {1.0}).pullback({1.0})[0].item(), 2);
}

TEST(CustomGradient, ACapturedRealGetsItsDerivative) {
  for_each_tracing(2, [](const Tracing& trace) {
    const auto f = [&](const Values& in) {
      const Callable scaled_sine =
          trace(0, custom_gradient([&](const Values& x) {
                  return with_gradient({in[1] * sin(x[0])}, [&](const Values& dy) {
                    return Values{2.0 * in[1] * cos(x[0]) * dy[0]};
                  });
                }));
      return scaled_sine({in[0]})[0];
    };
    EXPECT_TRUE(all_near(trace(1, grad(f))({0.5, 3.0}), {6 * std::cos(0.5), std::sin(0.5)}));
  });
}

TEST(CustomGradient, TheCheckerFindsAWrongRule) {
  EXPECT_EQ(check_gradients(cube(1), {tensor({1, 2})}, {.order = 3}), "");
  EXPECT_THAT(check_gradients(cube(1.001), {tensor({1, 2})}), HasSubstr("differences give"));

  const Callable frozen_residual = custom_gradient([](const Values& x) {
    const Value y = exp(x[0]);
    return with_gradient({y}, [&](const Values& dy) { return Values{stop_gradient(y) * dy[0]}; });
  });
  EXPECT_EQ(check_gradients(frozen_residual, {1.0}, {.order = 1}), "");
  EXPECT_THAT(check_gradients(frozen_residual, {1.0}), HasSubstr("the JVP of the function"));
}

}  // namespace
}  // namespace felsen::ad
