// The values that operations compute. //test:registry_test checks their derivatives.
#include <cmath>
#include <limits>

#include "test/support/tensors.h"

namespace felsen::ad {
namespace {

using testing::all_near;
using testing::near;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Value two_by_three() { return tensor({1, 2, 3, 4, 5, 6}, {2, 3}); }

TEST(Ops, ArithmeticBroadcasts) {
  const Value x = two_by_three();
  EXPECT_TRUE(near(x + tensor({10, 20, 30}), {11, 22, 33, 14, 25, 36}));
  EXPECT_TRUE(near(x * tensor({2, -1}, {2, 1}), {2, 4, 6, -4, -5, -6}));
  EXPECT_TRUE(near(tensor({1, 2}, {2, 1}) - tensor({1, 2, 3}), {0, -1, -2, 1, 0, -1}));
  EXPECT_TRUE(near(6 / x, {6, 3, 2, 1.5, 1.2, 1}));
  EXPECT_TRUE(near(pow(x, 2), {1, 4, 9, 16, 25, 36}));
}

TEST(Ops, SpecialFunctionsHaveTheirKnownValues) {
  EXPECT_TRUE(near(sigmoid(tensor({-800, 0, std::log(3), 800})), {0, 0.5, 0.75, 1}));
  EXPECT_TRUE(near(erf(tensor({0, 1.959963984540054 / std::sqrt(2)})), {0, 0.95}));
  EXPECT_TRUE(near(lgamma(tensor({1, 5, 0.5})), {0, std::log(24), std::log(std::acos(-1)) / 2}));
  EXPECT_EQ(lgamma(Value(0)).item(), kInfinity);
  EXPECT_TRUE(
      near(grad([](const Values& x) { return lgamma(x[0]); })({1.0})[0], {-0.5772156649015329}));
  EXPECT_TRUE(near(
      grad([](const Values& x) { return sum(sigmoid(x[0])); })({tensor({-800, 800})})[0], {0, 0}));
  EXPECT_TRUE(near(softmax(tensor({1000, 1000 + std::log(3), -kInfinity})), {0.25, 0.75, 0}));
  EXPECT_TRUE(
      near(softmax(log(two_by_three()), 0), {0.2, 2.0 / 7, 1.0 / 3, 0.8, 5.0 / 7, 2.0 / 3}));
}

TEST(Ops, WorkAlongAnyAxis) {
  const Value x = two_by_three();
  EXPECT_TRUE(near(cumsum(x), {1, 3, 6, 4, 9, 15}));
  EXPECT_TRUE(near(cumsum(x, 0), {1, 2, 3, 5, 7, 9}));
  EXPECT_TRUE(all_near({slice(x, 1, 3, 1), slice(x, -1, 2), slice(x, 0, 0, -1)},
                       {tensor({2, 3, 5, 6}, {2, 2}), tensor({4, 5, 6}, {1, 3}), zeros({2, 0})}));
  EXPECT_TRUE(near(concat_along({x, eye(2)}, -1), {1, 2, 3, 1, 0, 4, 5, 6, 0, 1}));
  EXPECT_TRUE(all_near(split(concat_along({x, eye(2)}, 1), {3, 2}, 1), {x, eye(2)}));
  EXPECT_TRUE(all_near({stack_along({tensor({1, 4}), tensor({2, 5}), tensor({3, 6})}, 1)}, {x}));
  EXPECT_TRUE(all_near({gather_along(x, indices({2, 0}, {1, 2}), 1), gather_along(x, 1, -1)},
                       {tensor({3, 1, 6, 4}, {2, 1, 2}), tensor({2, 5})}));
  EXPECT_TRUE(near(scatter_along(x, 1, tensor({8, 9}), 1), {1, 8, 3, 4, 9, 6}));
  EXPECT_TRUE(near(scatter_add_along(x, indices({0, 0, 2}), x, 1), {4, 2, 6, 13, 5, 12}));
  EXPECT_EQ(move_axis(zeros({2, 3, 4}), 0, -1).shape(), (Shape{3, 4, 2}));
  EXPECT_THAT(testing::error_of([&] { slice(x, 1, 4, 1); }), testing::says("f64[2,3]", "1 to 4"));
  EXPECT_THAT(testing::error_of([&] { split(x, {1, 2}); }), testing::says("add up"));
}

TEST(Ops, IntegersStayIntegersExceptInDivision) {
  EXPECT_EQ((Value(7) * 3 - 1).integer_item(), 20);
  EXPECT_EQ((Value(7) / 2).item(), 3.5);
  EXPECT_EQ(cast(floor(Value(-7) / 2), DType::kI64).integer_item(), -4);
}

TEST(Ops, AnOperandThatIsStillHeldIsNotOverwritten) {
  const Value x = two_by_three();
  const Value view = reshape(x, {6});
  EXPECT_TRUE(near(reshape(x, {6}) + 1, {2, 3, 4, 5, 6, 7}));
  EXPECT_TRUE(near(scatter(identity(x), 0, tensor({0, 0, 0})), {0, 0, 0, 4, 5, 6}));
  EXPECT_TRUE(near(view, {1, 2, 3, 4, 5, 6}));
}

TEST(Ops, ComparisonsAndChoices) {
  const Value x = tensor({-1, 0, 2});
  EXPECT_TRUE(near(where(logical_and(x >= 0, x < 2), 5.0, x), {-1, 5, 2}));
  EXPECT_TRUE(near(logical_or(equal(x, 0), logical_not(x <= 0)), {0, 1, 1}));
  EXPECT_TRUE(near(maximum(x, 1), {1, 1, 2}));
  EXPECT_TRUE(near(minimum(abs(x), 1.5), {1, 0, 1.5}));
  EXPECT_TRUE(std::isnan(maximum(1.0, std::nan("")).item()));
  EXPECT_TRUE(std::isnan(max(tensor({std::nan(""), 1}), 0).item()));
}

TEST(Ops, Reductions) {
  const Value x = two_by_three();
  EXPECT_EQ(sum(x).item(), 21);
  EXPECT_TRUE(near(sum(x, 0), {5, 7, 9}));
  EXPECT_TRUE(near(sum(x, -1), {6, 15}));
  EXPECT_TRUE(near(max(x, 0), {4, 5, 6}));
  EXPECT_TRUE(near(max(x, 1), {3, 6}));
  EXPECT_EQ(sum(zeros({0, 3})).item(), 0);
  EXPECT_TRUE(near(logsumexp(tensor({1000, 1000, -kInfinity, -kInfinity}, {2, 2}), 1),
                   {1000 + std::log(2), -kInfinity}));
}

TEST(Ops, Layout) {
  const Value x = two_by_three();
  EXPECT_TRUE(all_near({transpose(x)}, {tensor({1, 4, 2, 5, 3, 6}, {3, 2})}));
  EXPECT_TRUE(all_near({transpose(reshape(arange(8), {2, 2, 2}), {2, 0, 1})},
                       {indices({0, 2, 4, 6, 1, 3, 5, 7}, {2, 2, 2})}));
  EXPECT_TRUE(all_near({concat({tensor({1}), tensor({}), tensor({2, 3})})}, {tensor({1, 2, 3})}));
  EXPECT_TRUE(all_near({stack({tensor({1, 2, 3}), tensor({4, 5, 6})})}, {x}));
  EXPECT_EQ(squeeze(expand_dims(x, -1), 2).shape(), x.shape());
}

TEST(Ops, MatrixProductsAndSolutions) {
  const Value x = two_by_three();
  EXPECT_TRUE(near(matmul(x, x, {.right = true}), {14, 32, 32, 77}));
  EXPECT_TRUE(near(matmul(x, x, {.left = true}), {17, 22, 27, 22, 29, 36, 27, 36, 45}));
  EXPECT_TRUE(near(matmul(reshape(x, {2, 1, 3}), tensor({1, 0, -2}, {3, 1})), {-5, -8}));
  EXPECT_TRUE(near(solve(tensor({0, 2, 1, 1}, {2, 2}), tensor({4, 3}, {2, 1})), {1, 2}));
}

TEST(Ops, WideProductsEqualSumsOfProducts) {
  for (const std::int64_t states : {2, 4, 5, 20}) {
    const Value p = testing::random_tensor(1, {3, states, states});
    const Value v = testing::random_tensor(2, {3, states, 37});
    const auto by_sums = [](const Value& a, const Value& b) {
      return sum(expand_dims(a, -1) * expand_dims(b, 1), 2);
    };
    EXPECT_TRUE(
        all_near({matmul(p, v), matmul(p, v, {.left = true}), matmul(v, v, {.right = true})},
                 {by_sums(p, v), by_sums(transpose(p), v), by_sums(v, transpose(v))}));
  }
}

TEST(Ops, Rows) {
  const Value x = tensor({10, 20, 30});
  EXPECT_TRUE(
      all_near({gather(x, indices({2, 0, 0, 1}, {2, 2}))}, {tensor({30, 10, 10, 20}, {2, 2})}));
  EXPECT_TRUE(near(scatter(x, indices({2, 0}), tensor({1, 2})), {2, 20, 1}));
  EXPECT_TRUE(near(scatter_add(x, indices({1, 1}), tensor({1, 2})), {10, 23, 30}));
}

TEST(Ops, PartitionsHaveRunTimeSizes) {
  const Function split_and_join([](const Values& in) {
    Values parts = dynamic_partition(in[0], in[1], 3);
    const Value sizes = stack({length(parts[0]), length(parts[1]), length(parts[2])});
    parts[2] = parts[2] * 10;
    return Values{sizes, dynamic_stitch(parts, in[1])};
  });
  const Value x = tensor({1, 2, 3, 4});
  EXPECT_TRUE(all_near(split_and_join({x, indices({2, 0, 2, 0})}),
                       {indices({2, 0, 2}), tensor({10, 2, 30, 4})}));
  EXPECT_TRUE(all_near(split_and_join({x, indices({1, 1, 1, 1})}), {indices({0, 4, 0}), x}));
  EXPECT_EQ(split_and_join.trace_count(), 1);
}

TEST(Random, IsPhilox) {
  // The first word for key 0 and counter 0, from the known answers published with the generator.
  EXPECT_NEAR(random_uniform(0, {}).item(), static_cast<double>(0xca00a0459843d731) * 0x1p-64,
              1e-15);
}

TEST(Random, HasTheRightMomentsAndIndependentKeys) {
  constexpr std::int64_t kCount = 100000;
  const auto mean = [](const Value& x) { return sum(x).item() / kCount; };
  const Value u = random_uniform(1, {kCount});
  const Value z = random_normal(fold_in(1, 0), {kCount});
  EXPECT_NEAR(mean(u), 0.5, 0.004);
  EXPECT_NEAR(mean(u * u), 1.0 / 3, 0.004);
  EXPECT_NEAR(mean(z), 0, 0.013);
  EXPECT_NEAR(mean(z * z), 1, 0.02);
  EXPECT_NEAR(mean(pow(z, 4)), 3, 0.13);
  EXPECT_NEAR(mean(z * random_normal(fold_in(1, 1), {kCount})), 0, 0.013);
  EXPECT_TRUE(all_near({z}, {random_normal(fold_in(1, 0), {kCount})}, 0));
}

}  // namespace
}  // namespace felsen::ad
