// Each misuse throws an error that names the operation and the shapes.
#include "test/support/tensors.h"

namespace felsen::ad {
namespace {

using testing::error_of;
using testing::for_each_tracing;
using testing::says;
using testing::Tracing;

void expect_error(const Callable& f, const Values& arguments,
                  const ::testing::Matcher<std::string>& message) {
  for_each_tracing(1, [&](const Tracing& trace) {
    EXPECT_THAT(error_of([&] { trace(0, f)(arguments); }), message);
  });
}

TEST(Misuse, AValueThatEscapedSaysWhereItWasMade) {
  Value leaked;
  const auto leak = [&](Values x) {
    leaked = x[0];
    return x;
  };
  Function(leak, "leaky")({tensor({1, 2})});
  expect_error([&](const Values& x) { return Values{x[0] + leaked}; }, {1.0},
               says("add", "f64[2]", "escaped", "'leaky'", "misuse_test.cc"));
  EXPECT_THAT(error_of([&] { leaked.to_vector(); }), says("escaped", "'leaky'"));
}

TEST(Misuse, ReadingASymbol) {
  const Function f([](const Values& x) { return Values{x[0].item()}; }, "peek");
  EXPECT_THAT(error_of([&] { f({1.0}); }), says("f64[]", "no elements", "'peek'"));
}

TEST(Misuse, ALoopWhoseStateChangesShape) {
  const auto grow = [](const Value&, const Values& x) { return Values{concat({x[0], x[0]})}; };
  expect_error([&](const Values& x) { return for_loop(2, grow, x); }, {tensor({1, 2})},
               says("while_loop", "f64[2]", "f64[4]"));
  const auto of_unknown_size = [&](const Values& x) {
    return for_loop(2, grow, {dynamic_partition(x[0], indices({0, 1}), 2)[0]});
  };
  expect_error(of_unknown_size, {tensor({1, 2})}, says("while_loop", "f64[1]", "f64[2]"));
}

TEST(Misuse, BadIndices) {
  const Value x = tensor({1, 2, 3});
  const auto pick = [](const Values& in) { return Values{gather(in[0], in[1])}; };
  expect_error(pick, {x, 3}, says("gather", "f64[3]", "index 3"));
  expect_error(pick, {x, -1}, says("gather", "index -1"));
  expect_error(pick, {x, 1.0}, says("gather", "f64[]", "integer"));
  expect_error([&](const Values& in) { return vectorized_map(pick, in); },
               {ones({2, 3}), indices({3, 0})}, says("gather", "index 3"));
  expect_error([](const Values& in) { return Values{scatter(in[0], in[1], tensor({0, 0}))}; },
               {x, indices({1, 1})}, says("scatter", "twice"));
  expect_error([](const Values& in) { return dynamic_partition(in[0], in[1], 2); },
               {x, indices({0, 2, 1})}, says("dynamic_partition", "part 2"));
}

TEST(Misuse, ShapesThatDoNotFit) {
  const Values mismatched = {ones({2, 3}), ones({4})};
  expect_error([](const Values& x) { return Values{x[0] * x[1]}; }, mismatched,
               says("multiply", "f64[2,3]", "f64[4]"));
  expect_error([](const Values& x) { return Values{matmul(x[0], x[0])}; }, mismatched,
               says("matmul", "f64[2,3]", "inner"));
  expect_error([](const Values& x) { return map([](Values row) { return row; }, x); }, mismatched,
               says("map", "f64[2,3]", "f64[4]"));
  expect_error(grad([](const Values& x) { return x[1]; }), mismatched, says("grad", "f64[4]"));
  const Function branches([](const Values& x) {
    return cond(true, [&] { return Values{x[0]}; }, [&] { return Values{x[1]}; });
  });
  EXPECT_THAT(error_of([&] { branches(mismatched); }), says("cond", "f64[2,3]", "f64[4]"));
}

TEST(Misuse, ACustomGradientOfTheWrongShape) {
  const Callable f = custom_gradient(
      [](const Values& x) { return with_gradient({sum(x[0])}, [](Values dy) { return dy; }); });
  expect_error(grad([&](const Values& x) { return f(x)[0]; }), {ones({3})},
               says("custom_gradient", "f64[]", "f64[3]", "misuse_test.cc"));
}

TEST(Misuse, Tapes) {
  const Value x = 2.0;
  GradientTape tape;
  tape.watch(x);
  const Function inside([&](const Values&) { return Values{tape.gradient(x * x, x)}; }, "inside");
  EXPECT_THAT(error_of([&] { inside({}); }), says("gradient", "'inside'"));
  EXPECT_THAT(error_of([&] { tape.gradient(x, 1.0); }), says("not watched"));
  EXPECT_THAT(error_of([&] { tape.gradients({x}, {x}, {ones({2})}); }), says("f64[2]", "f64[]"));
  tape.gradient(x, x);
  EXPECT_THAT(error_of([&] { tape.gradient(x, x); }), says("persistent"));
}

TEST(Misuse, AnAccumulatorOpenedInsideTheTapeCannotSeeItsGradient) {
  const Value x = 2.0;
  GradientTape tape;
  tape.watch(x);
  const ForwardAccumulator accumulator({x}, {1.0});
  const Value y = x * x * x;
  const Value curvature = tape.gradient(accumulator.jvp(y), x);
  EXPECT_EQ(curvature.item(), 12);
  EXPECT_THAT(error_of([&] { accumulator.jvp(curvature); }), says("open its tape last"));
}

TEST(Misuse, ATapeThatOutlivesItsScope) {
  std::optional<GradientTape> tape;
  Function([&](Values x) {
    tape.emplace();
    return x;
  })({1.0});
  const Value later = 2.0;
  EXPECT_TRUE(later.is_concrete());
  EXPECT_THAT(error_of([&] { tape->watch(later); }), says("watch", "scope ended"));
}

TEST(Misuse, AFunctionThatCallsItself) {
  Callable f;
  f = Function([&](const Values& x) { return f(x); });
  EXPECT_THAT(error_of([&] { f({1.0}); }), says("cannot call itself"));
  EXPECT_TRUE(Value(1.0).is_concrete());
}

TEST(Misuse, APrimitiveWithATakenName) {
  const auto pass = [](const Attribute&, Values x) { return x; };
  EXPECT_THAT(error_of([&] { Primitive(with_definition({.name = "add"}, pass)); }), says("'add'"));
}

}  // namespace
}  // namespace felsen::ad
