// Every registered primitive needs a case here, which checks its rules to second order.
#include <map>

#include "src/ad/ops/stack.h"
#include "src/likelihood/scaling.h"
#include "test/support/problems.h"

namespace felsen {
namespace {

using ad::Callable;
using ad::Shape;
using ad::Value;
using ad::Values;
using testing::all_near;

struct Case {
  /// The primitives that `f` must use, parted by spaces.
  std::string primitives;
  std::vector<Shape> shapes;
  Callable f;
};

template <class F>
Callable one(F f) {
  return [f](const Values& x) { return Values{f(x)}; };
}

/// Integers from 0 to 2 that depend on `x`, and so differ within a batch.
Value integers_from(const Value& x) { return cast(floor(3.0 * x - 1.5), ad::DType::kI64); }

std::vector<Case> tensor_cases() {
  using X = const Values&;
  const std::vector<Shape> pair = {{2, 3}, {3}};
  const auto unary = [](const char* name, Value (*f)(Value)) {
    return Case{name, {{3}}, one([f](X x) { return f(x[0]); })};
  };
  return {
      {"add", pair, one([](X x) { return x[0] + x[1]; })},
      {"subtract negate", pair, one([](X x) { return -x[1] - x[0]; })},
      {"multiply", pair, one([](X x) { return x[0] * x[1]; })},
      {"divide", pair, one([](X x) { return x[1] / x[0]; })},
      {"pow", pair, one([](X x) { return pow(x[0], x[1]); })},
      unary("exp", ad::exp),
      unary("expm1", ad::expm1),
      unary("log", ad::log),
      unary("log1p", ad::log1p),
      unary("sqrt", ad::sqrt),
      unary("sin", ad::sin),
      unary("cos", ad::cos),
      unary("tanh", ad::tanh),
      unary("sigmoid", ad::sigmoid),
      unary("erf", ad::erf),
      unary("lgamma", ad::lgamma),
      {"cumsum", {{2, 3, 2}}, one([](X x) { return cumsum(x[0], 1); })},
      {"split", {{2, 3}}, [](X x) { return split(x[0], {1, 2}, 1); }},
      {"floor cast", {{3}}, one([](X x) { return x[0] * integers_from(x[0]); })},
      {"where less less_equal equal", pair,
       one([](X x) { return where(x[0] <= 1.0, maximum(x[0], x[1]), x[1] * x[1]); })},
      {"stop_gradient", {{3}}, one([](X x) {
         return identity(x[0]) * stop_gradient(floor(2.0 * x[0]));
       })},
      {"broadcast_to", {{3, 1}}, one([](X x) { return broadcast_to(x[0], {2, 3, 4}); })},
      {"sum_to", {{2, 3, 4}}, one([](X x) { return sum_to(x[0], {3, 1}); })},
      {"max", {{2, 3, 2}}, one([](X x) { return max(x[0], 1); })},
      {"ranks", {{4}}, one([](X x) { return x[0] * ranks(x[0]); })},
      {"reshape", {{2, 3}}, one([](X x) { return reshape(x[0], {3, 1, 2}); })},
      {"transpose", {{2, 3, 4}}, one([](X x) { return transpose(x[0], {1, 2, 0}); })},
      {"concat split", {{2, 3}, {1, 3}}, ad::grad([](X x) { return sum(sin(ad::concat(x))); })},
      {"matmul",
       {{2, 3, 3}, {3, 3}},
       [](X x) {
         return Values{matmul(x[0], x[1]), matmul(x[1], x[0], {true, false}),
                       matmul(x[0], x[1], {false, true}), matmul(x[1], x[0], {true, true})};
       }},
      {"solve", {{2, 2}, {2, 3}}, one([](X x) {
         return solve(x[0] + ad::tensor({3, 0, 0, 3}, {2, 2}), x[1]);
       })},
      {"gather", {{3, 2}, {4}}, one([](X x) { return gather(x[0], integers_from(x[1])); })},
      {"scatter", {{3, 2}, {2}, {}}, one([](X x) {
         return scatter(x[0], integers_from(x[2]), x[1]);
       })},
      {"scatter_add", {{3}, {4}}, one([](X x) {
         return scatter_add(x[0], integers_from(x[1]), x[1]);
       })},
      {"fold_in random_uniform random_normal", {{2}}, one([](X x) {
         const Value key = fold_in(5, integers_from(x[0]));
         return x[0] * random_uniform(key, {3, 2}) + random_normal(key, {3, 2});
       })},
      {"dynamic_partition extents length map zero", {{4}}, one([](X x) {
         const Value parts = integers_from(x[0]);
         Values pieces = dynamic_partition(x[0], parts, 3);
         pieces[1] =
             ad::map(one([&](X y) { return sin(y[0]) * length(pieces[0]); }), {pieces[1]})[0];
         return dynamic_stitch(pieces, parts);
       })},
      {"push pop add_stacks", pair, one([](X x) {
         const Value stack = push(push(ad::empty_stack(), x[0] * x[1]), x[0]);
         const auto [rest, top] =
             pop(add_stacks(stack, push(ad::empty_stack(), sin(x[0]))), x[0].type());
         return top * pop(rest, x[0].type()).second * pop(stack, x[0].type()).second;
       })},
  };
}

std::vector<Case> graph_cases() {
  using X = const Values&;
  const std::vector<Shape> pair = {{3}, {}};
  const auto loop = [](const Value& count, X x) {
    return ad::for_loop(count, [&](const Value&, X y) { return Values{sin(y[0] * x[1]), y[0]}; },
                        {x[0], ad::ones({3})});
  };
  const auto branch = [](const Value& predicate, X x) {
    return ad::cond(
        predicate, [&] { return Values{x[0] * x[1]}; }, [&] { return Values{exp(x[0])}; });
  };
  const auto custom = [](X x) {
    return ad::custom_gradient([&](X y) {
      const Value power = exp(y[0] * x[1]);
      return ad::with_gradient({power}, [&](X dy) { return Values{dy[0] * power * x[1]}; });
    })({x[0]})[0];
  };
  return {
      {"call", pair,
       [](X x) { return ad::Function(one([&](X y) { return sin(y[0] * x[1]); }))({x[0]}); }},
      {"while", pair, [=](X x) { return loop(3, x); }},
      {"while", pair, [=](X x) { return loop(integers_from(x[1]) + 1, x); }},
      {"cond", pair, [=](X x) { return Values{branch(true, x)[0], branch(false, x)[0]}; }},
      {"cond", pair, [=](X x) { return branch(x[1] < 1.0, x); }},
      {"custom_gradient", pair, one(custom)},
      {"custom_gradient_with_residuals", pair, ad::grad([=](X x) { return sum(custom(x)); })},
  };
}

/// A function of reals, with its forward, reverse and forward-over-reverse derivatives.
void add_family(std::vector<Case>& cases, const std::string& name, const std::vector<Shape>& shapes,
                const Callable& f) {
  const auto tangents = [](const Callable& g) -> Callable {
    return [g](const Values& x) { return ad::jvp(g, x, x).tangents; };
  };
  const Callable reverse = ad::grad([f](const Values& x) { return sum(sin(f(x)[0])); });
  cases.push_back({name, shapes, f});
  cases.push_back({name + "_jvp", shapes, tangents(f)});
  cases.push_back({name + "_vjp", shapes, reverse});
  cases.push_back({name + "_vjp_jvp", shapes, tangents(reverse)});
}

std::vector<Case> tree_cases() {
  using X = const Values&;
  const Tree tree = parse_tree("((a:1,b:1):1,c:1);");
  const Pruning pruning(SitePatterns({{{"a", "0011?"}, {"b", "01011"}, {"c", "00110"}}},
                                     {DataType::kBinary}, tree.tip_names()));
  const Likelihood likelihood({{"", pruning.patterns(), Model::parse("JC2+W2")}});
  const Value topology = pruning.topology(tree);
  const auto process = [](X x) { return Process{0.3 * x[0], 0.1 * x[1], 0.1 * x[2]}; };
  const std::vector<Shape> operands = {{4, 2, 2, 2}, {2, 2}, {2}};
  std::vector<Case> cases = {
      {"discrete_gamma",
       {{}},
       [](X x) { return Values{gamma_rates(x[0], 3), gamma_median_rates(x[0], 3)}; }},
      {"beta_medians", {{2}}, one([](X x) { return beta_medians(x[0], 3); })},
      {"binary_exponents powers_of_two", {{3}}, one([](X x) {
         return x[0] * powers_of_two(binary_exponents(x[0]));
       })},
      {"checked_topology one_scale_suffices", operands, one([=](X x) {
         return Pruning(pruning.patterns(), {Engine::kGraph})
             .ancestral_states(topology, process(x));
       })},
      {"likelihood", {{4}, {1}}, one([=](X x) {
         return likelihood(likelihood.topology(tree), x);
       })},
      {"ancestral_states", operands,
       one([=](X x) { return pruning.ancestral_states(topology, process(x)); })},
      {"weighted_pruning", operands,
       one([=](X x) { return pruning.log_likelihood(topology, process(x)); })},
  };
  add_family(cases, "transition_matrices", {{3, 3}, {2}},
             one([](X x) { return transition_matrices(x[0], x[1] * ad::tensor({0.2, 3})); }));
  add_family(cases, "pruning", operands,
             one([=](X x) { return pruning.pattern_log_likelihoods(topology, process(x)); }));
  return cases;
}

std::vector<Case> all_cases() {
  std::vector<Case> cases = tensor_cases();
  std::ranges::copy(graph_cases(), std::back_inserter(cases));
  std::ranges::copy(tree_cases(), std::back_inserter(cases));
  return cases;
}

Values arguments_for(const Case& test, const Shape& batch = {}) {
  Values arguments;
  for (const Shape& shape : test.shapes) {
    arguments.push_back(testing::random_tensor(std::ssize(arguments), batch + shape));
  }
  return arguments;
}

TEST(Registry, EveryPrimitiveHasACaseThatUsesIt) {
  // An identity is never recorded, and every derivative in this file passes through one.
  std::map<std::string, bool> is_covered = {{"identity", true}};
  for (const Case& test : all_cases()) {
    const std::string graph = ad::Function(test.f).dump(arguments_for(test));
    std::istringstream names(test.primitives);
    for (std::string name; names >> name;) {
      EXPECT_THAT(graph, ::testing::HasSubstr("= " + name + "("));
      is_covered[name] = true;
    }
  }
  for (const ad::Primitive* primitive : ad::registered_primitives()) {
    EXPECT_TRUE(is_covered[primitive->rules().name]) << primitive->rules().name << " has no case";
  }
}

/// The product with the arguments gives linear operations a second derivative to get wrong.
Callable made_curved(const Callable& f) {
  return [f](const Values& x) {
    Values results = f(x);
    for (Value& y : results) y = sin(y) * sum(x[0]);
    return results;
  };
}

TEST(Registry, DerivativeRulesAreRightToSecondOrder) {
  for (const Case& test : all_cases()) {
    const Callable f = made_curved(test.f);
    EXPECT_EQ(ad::check_gradients(f, arguments_for(test)), "") << test.primitives;
    EXPECT_EQ(ad::check_gradients(ad::Function(f), arguments_for(test)), "")
        << test.primitives << ", traced";
  }
}

TEST(Registry, BatchingRulesAgreeWithMapWhicheverOperandsAreBatched) {
  for (const Case& test : all_cases()) {
    const Values single = arguments_for(test);
    for (unsigned bits = 1; bits < 1U << single.size(); ++bits) {
      SCOPED_TRACE(test.primitives + ", batched as bits: " + std::to_string(bits));
      const auto f = [&](Values rows) {
        for (std::size_t i = 0; i < rows.size(); ++i) {
          if ((bits >> i & 1U) == 0) rows[i] = single[i];
        }
        return made_curved(test.f)(rows);
      };
      const ad::Function batched([&](const Values& x) { return ad::vectorized_map(f, x); });
      for (const std::int64_t size : {1, 3}) {
        const Values batch = arguments_for(test, {size});
        EXPECT_TRUE(all_near(batched(batch), ad::map(f, batch)));
      }
      EXPECT_EQ(ad::check_gradients(batched, arguments_for(test, {3})), "");
    }
  }
}

}  // namespace
}  // namespace felsen
