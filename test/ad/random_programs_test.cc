// Seeded programs of nested loops, branches, maps, custom gradients and derivatives, which capture
// from every level. FELSEN_RANDOM_PROGRAMS sets how many are run.
#include <array>
#include <cstdlib>
#include <random>

#include "test/support/tensors.h"

namespace felsen::ad {
namespace {

using testing::all_near;
using testing::random_tensor;

/// What an expression may capture: vectors of three reals, and integers from 0 to 2.
struct Environment {
  Values reals;
  Values integers;

  Environment with(const Value& x) const {
    Environment inner = *this;
    (x.dtype() == DType::kF64 ? inner.reals : inner.integers).push_back(x);
    return inner;
  }
};

/// A smooth, bounded vector of three reals. The seed alone decides its form, so every trace of a
/// body sees the same program.
class Expression {
 public:
  Expression(std::uint64_t seed, int depth) : depth_(depth) {
    std::minstd_rand random(seed * 2654435761U % 2147483646 + 1);
    random.discard(3);
    for (std::uint64_t& choice : choices_) choice = random() >> 4U;
  }

  Value operator()(const Environment& env) const {
    if (depth_ == 0) return sin(real(env, 0) + 0.5 * real(env, 1));
    constexpr std::array kForms = {
        &Expression::product,  &Expression::loop,      &Expression::branch,
        &Expression::mapped,   &Expression::custom,    &Expression::custom_by_vjp,
        &Expression::function, &Expression::rows,      &Expression::partition,
        &Expression::loop,     &Expression::derivative};
    return (this->*kForms.at(choices_[5] % kForms.size()))(env);
  }

 private:
  Expression child(int which) const { return {choices_.at(3 + which), depth_ - 1}; }
  bool flag() const { return choices_[2] % 2 == 0; }
  /// Prefers the innermost value, so that loop states and arguments matter.
  Value real(const Environment& env, int which) const {
    const std::uint64_t choice = choices_.at(which);
    return choice % 3 == 0 ? env.reals.back() : env.reals[choice / 3 % env.reals.size()];
  }
  Value integer(const Environment& env) const {
    return env.integers[choices_[2] / 2 % env.integers.size()];
  }
  Callable child_of_argument(const Environment& env) const {
    return [this, &env](const Values& x) { return Values{child(0)(env.with(x[0]))}; };
  }

  Value product(const Environment& env) const { return child(0)(env) * child(1)(env); }

  Value loop(const Environment& env) const {
    const auto body = [&](const Value& i, const Values& state) {
      return Values{state[1], child(0)(env.with(i).with(state[0]))};
    };
    const Values end = for_loop(integer(env) + (flag() ? 1 : 0), body, {real(env, 0), ones({3})});
    return 0.5 * (end[0] + end[1]);
  }

  Value branch(const Environment& env) const {
    return cond(
        integer(env) < 1 + (flag() ? 1 : 0), [&] { return Values{child(0)(env)}; },
        [&] { return Values{child(1)(env)}; })[0];
  }

  Value mapped(const Environment& env) const {
    const auto body = [&](const Values& row) {
      return Values{child(0)(env.with(row[1]).with(row[0]))};
    };
    const Values operands = {stack({real(env, 0), real(env, 1)}), indices({2, 0})};
    return 0.5 * sum((flag() ? vectorized_map(body, operands) : map(body, operands))[0], 0);
  }

  /// The rule uses residuals, and an index that only it captures.
  Value custom(const Environment& env) const {
    const Value order = indices({2, 1, 0});
    const auto body = [&](const Values& x) {
      const Value factor = child(0)(env);
      const Value slope = gather(cos(x[0]) * factor, indices({2, 1, 0}));
      const Callable rule = [&](const Values& d) { return Values{gather(slope, order) * d[0]}; };
      return with_gradient({sin(x[0]) * factor}, rule, flag() ? rule : Callable());
    };
    return custom_gradient(body)({child(1)(env)})[0];
  }

  /// The rule is itself a nested program.
  Value custom_by_vjp(const Environment& env) const {
    const Callable f = child_of_argument(env);
    const auto body = [&](const Values& x) {
      return with_gradient(f(x), [&](const Values& dy) { return vjp(f, x).pullback(dy); });
    };
    return custom_gradient(body)({real(env, 0)})[0];
  }

  Value function(const Environment& env) const {
    return Function(child_of_argument(env))({real(env, 0)})[0];
  }

  Value rows(const Environment& env) const {
    const Value entry = gather(real(env, 0), 2 - integer(env));
    return flag() ? scatter(child(0)(env), integer(env), entry)
                  : 0.5 * scatter_add(child(0)(env), integer(env), entry);
  }

  Value partition(const Environment& env) const {
    const Value parts = cast(arange(3) < integer(env), DType::kI64);
    Values pieces = dynamic_partition(child(0)(env), parts, 2);
    const auto body = [&](const Value&, const Values& x) {
      return Values{sin(x[0] + sum(pieces[0] * pieces[0]) * gather(real(env, 0), 0))};
    };
    pieces[1] = for_loop(2, body, {pieces[1]})[0];
    return dynamic_stitch(pieces, parts);
  }

  Value derivative(const Environment& env) const {
    const Callable f = child_of_argument(env);
    return tanh(0.5 * (flag() ? jvp(f, {real(env, 0)}, {real(env, 1)}).tangents[0]
                              : vjp(f, {real(env, 0)}).pullback({real(env, 1)})[0]));
  }

  int depth_;
  std::array<std::uint64_t, 6> choices_{};
};

/// The value, and derivatives in every sequence of modes to second order.
Values derivatives(const Callable& f, const Values& arguments) {
  const Values direction = {tensor({0.3, -0.7, 0.5}), tensor({-0.2, 0.9, 0.4}), Value()};
  const auto forward = [&](const Callable& g) -> Callable {
    return [&, g](const Values& x) { return jvp(g, x, direction).tangents; };
  };
  const auto reverse = [&](const Callable& g) -> Callable {
    return [&, g](const Values& x) {
      const Values slopes = vjp(g, x).pullback({direction[0]});
      return Values{slopes[0] + 0.7 * slopes[1]};
    };
  };
  Values all;
  for (const Callable& g : {f, forward(f), reverse(f), forward(forward(f)), forward(reverse(f)),
                            reverse(forward(f)), reverse(reverse(f))}) {
    all.push_back(g(arguments)[0]);
  }
  return all;
}

void check_program(std::int64_t seed) {
  SCOPED_TRACE("seed " + std::to_string(seed));
  const Value outermost = random_tensor(3 * seed, {3}, -1, 1);
  const Expression expression(seed, 1 + static_cast<int>(seed % 3));
  const Callable f = [&](const Values& x) {
    return Values{expression({{outermost, x[0], x[1]}, {x[2]}})};
  };
  const Values arguments = {random_tensor(3 * seed + 1, {3}, -1, 1),
                            random_tensor(3 * seed + 2, {3}, -1, 1), seed / 3 % 3};
  Values eager;
  {
    const RunEagerly eagerly;
    eager = derivatives(f, arguments);
  }
  const Function traced(f);
  const Function traced_whole([&](const Values& x) { return derivatives(traced, x); });
  ASSERT_TRUE(all_near(derivatives(traced, arguments), eager, 1e-10));
  ASSERT_TRUE(all_near(traced_whole(arguments), eager, 1e-10));
  ASSERT_EQ(check_gradients(traced, arguments, {.seed = seed}), "");
}

TEST(RandomPrograms, AllWaysOfDifferentiatingAgree) {
  const char* setting = std::getenv("FELSEN_RANDOM_PROGRAMS");
  const std::int64_t count = setting ? std::stoll(setting) : 600;
  for (std::int64_t seed = 0; seed < count && !HasFailure(); ++seed) check_program(seed);
}

}  // namespace
}  // namespace felsen::ad
