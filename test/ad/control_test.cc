#include "test/support/tensors.h"

namespace felsen::ad {
namespace {

using testing::all_near;
using testing::for_each_tracing;
using ::testing::HasSubstr;
using testing::near;
using ::testing::Not;
using testing::random_tensor;
using testing::Tracing;

TEST(While, TheTripCountMayDependOnTheData) {
  for_each_tracing(2, [](const Tracing& trace) {
    const Callable first_power_past_100 = trace(0, [](const Values& x) {
      return while_loop([](const Values& y) { return y[0] <= 100.0; },
                        [&](const Values& y) { return Values{y[0] * x[0]}; }, x);
    });
    const Callable both =
        trace(1, value_and_grad([&](const Values& x) { return first_power_past_100(x)[0]; }));
    EXPECT_TRUE(all_near(both({3.0}), {243.0, 5.0 * 81}));
    EXPECT_TRUE(all_near(both({11.0}), {121.0, 22.0}));
    EXPECT_TRUE(all_near(both({200.0}), {200.0, 1.0}));
  });
}

TEST(While, NestedLoopsMayBeRagged) {
  for_each_tracing(1, [](const Tracing& trace) {
    const Callable x_to_the_sixth = trace(0, [](const Values& x) {
      const auto times_x = [&](const Value&, const Values& y) { return Values{y[0] * x[0]}; };
      return for_loop(4, [&](const Value& i, const Values& y) { return for_loop(i, times_x, y); },
                      {1.0});
    });
    const auto f = [&](const Values& x) { return x_to_the_sixth(x)[0]; };
    const auto slope = [&](const Values& x) { return grad(f)(x)[0]; };
    const auto curvature = [&](const Values& x) { return grad(slope)(x)[0]; };
    EXPECT_TRUE(all_near({slope({2.0}), curvature({2.0}), grad(curvature)({2.0})[0]},
                         {6.0 * 32, 30.0 * 16, 120.0 * 8}));
  });
}

TEST(While, HalfAMillionTripsNeedNoDeepRecursion) {
  const auto f = [](const Values& x) {
    return for_loop(
        500000, [&](const Value&, const Values& y) { return Values{y[0] * x[0]}; }, x)[0];
  };
  EXPECT_EQ(grad(f)({1.0})[0].item(), 500001);
}

TEST(Cond, RunsAndDifferentiatesOneBranchOnly) {
  for_each_tracing(2, [](const Tracing& trace) {
    const Callable safe_root = trace(0, [](const Values& x) {
      return cond(
          x[0] > 0.0, [&] { return Values{sqrt(x[0])}; }, [&] { return Values{3.0 * x[0]}; });
    });
    const Callable slope = trace(1, grad([&](const Values& x) { return safe_root(x)[0]; }));
    EXPECT_EQ(slope({4.0})[0].item(), 0.25);
    EXPECT_EQ(slope({-4.0})[0].item(), 3);
  });
}

TEST(Map, HandlesNoRowsAndUnknownExtents) {
  for_each_tracing(1, [](const Tracing& trace) {
    const Callable f = trace(0, [](const Values& in) {
      const Value part = dynamic_partition(in[0], in[1], 2)[0];
      const auto times_part = [&](const Values& row) { return Values{row[0] * part}; };
      return Values{map(times_part, {part})[0], vectorized_map(times_part, {in[0]})[0]};
    });
    const Value x = tensor({1, 2, 3});
    EXPECT_TRUE(all_near(f({x, indices({1, 0, 0})}),
                         {tensor({4, 6, 6, 9}, {2, 2}), tensor({2, 3, 4, 6, 6, 9}, {3, 2})}));
    EXPECT_TRUE(all_near(f({x, indices({1, 1, 1})}), {zeros({0, 0}), zeros({3, 0})}));
    EXPECT_EQ(check_gradients(f, {x, indices({1, 0, 0})}), "");
  });
}

TEST(VectorizedMap, LeavesNoLoopWhereThereAreRules) {
  const Value matrix = random_tensor(1, {3, 3});
  const auto row_function = [&](const Values& row) {
    const auto energy = [&](const Values& x) { return sum(exp(matmul(matrix, x[0]))); };
    return Values{gather(grad(energy)({row[0]})[0], row[1])};
  };
  const Values rows = {random_tensor(2, {4, 3, 1}), indices({2, 0, 1, 1})};
  const Function batched([&](const Values& in) { return vectorized_map(row_function, in); });
  EXPECT_TRUE(all_near(batched(rows), map(row_function, rows)));
  EXPECT_THAT(batched.dump(rows), Not(HasSubstr("while")));
}

TEST(VectorizedMap, RowsMayTakeDifferentPaths) {
  const auto halve_until_small = [](const Values& row) {
    return while_loop([](const Values& x) { return x[0] > 1.0; },
                      [](const Values& x) { return Values{x[0] / 2}; }, row);
  };
  EXPECT_TRUE(
      near(vectorized_map(halve_until_small, {tensor({0.3, 3, 20})})[0], {0.3, 0.75, 0.625}));
}

TEST(Transforms, JacobianAndHessianHaveBlocksPerArgument) {
  for_each_tracing(1, [](const Tracing& trace) {
    const Callable blocks = trace(0, [](const Values& in) {
      const Values j = jacobian([](const Values& x) { return Values{x[0] * x[0] * x[1]}; }, in)[0];
      const auto h = hessian([](const Values& x) { return sum(x[0] * x[0] * x[1]); }, in);
      return Values{j[0], j[1], h[0][0], h[0][1], h[1][0], h[1][1]};
    });
    EXPECT_TRUE(all_near(blocks({tensor({1, 2}), 5.0}),
                         {tensor({10, 0, 0, 20}, {2, 2}), tensor({1, 4}),
                          tensor({10, 0, 0, 10}, {2, 2}), tensor({2, 4}), tensor({2, 4}), 0.0}));
  });
}

TEST(Transforms, StopGradientHoldsAtEveryOrder) {
  for_each_tracing(1, [](const Tracing& trace) {
    const Callable f =
        trace(0, [](const Values& x) { return Values{x[0] * x[0] * stop_gradient(x[0])}; });
    const auto scalar = [&](const Values& x) { return f(x)[0]; };
    EXPECT_EQ(grad(scalar)({3.0})[0].item(), 18);
    EXPECT_EQ(hvp(scalar, {3.0}, {1.0})[0].item(), 6);
  });
}

}  // namespace
}  // namespace felsen::ad
