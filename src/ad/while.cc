#include <fmt/format.h>

#include <algorithm>

#include "felsen/ad/control.h"
#include "felsen/ad/ops.h"
#include "src/ad/batching.h"
#include "src/ad/eager.h"
#include "src/ad/forward.h"
#include "src/ad/lists.h"
#include "src/ad/ops/derivatives.h"
#include "src/ad/ops/stack.h"
#include "src/ad/reverse.h"
#include "src/support/cancellation.h"

namespace felsen::ad {
namespace {

using Condition = std::function<Value(const Values&)>;

/// The operands are the state, then the invariants. Both graphs take all of them.
struct Loop {
  explicit Loop(const Attribute& attribute)
      : condition(attribute.as<Subgraphs>()[0]),
        body(attribute.as<Subgraphs>()[1]),
        state_size(body.result_types().size()) {}

  /// The condition of a loop whose state starts with this one's.
  Condition extended_condition(const Values& invariants) const {
    return [this, &invariants](const Values& state) {
      return condition.replay(joined(first_of(state, state_size), invariants))[0];
    };
  }

  const Graph& condition;
  const Graph& body;
  std::size_t state_size;
};

void require_predicate(const Type& type) {
  if (type != Type{DType::kBool, {}}) {
    throw Error(fmt::format("while_loop: the condition is {}, not bool[]", to_string(type)));
  }
}

void require_same_state(std::span<const Type> before, std::span<const Value> after) {
  const auto fits = [](const Type& type, const Value& x) { return compatible(type, x.type()); };
  if (!std::ranges::equal(before, after, fits)) {
    throw Error(fmt::format("while_loop: the body changes the state from {} to {}",
                            to_string(Types(before.begin(), before.end())),
                            to_string(types_of(after))));
  }
}

extern const Primitive kWhile;

Values traced_loop(const Condition& condition, const Callable& body, Values state,
                   const SourceLocation& place = SourceLocation::current()) {
  const Types types = types_of(state);
  Traced test = trace(describe("the condition of the loop", place), types,
                      [&](const Values& now) { return Values{condition(now)}; });
  require_predicate(test.graph->result_types()[0]);
  Traced step = trace(describe("the body of the loop", place), types, [&](Values now) {
    Values next = body(std::move(now));
    require_same_state(types, next);
    return next;
  });
  share_captures(test, step);
  return kWhile.bind(joined(std::move(state), std::move(step.captures)),
                     Attribute::of(Subgraphs{{{"while", test.graph}, {"do", step.graph}}, {}}));
}

void while_kernel(Launch& launch) {
  const Loop loop(launch.attribute);
  const std::span invariants = launch.operands.subspan(loop.state_size);
  Values operands;
  std::ranges::move(launch.operands.first(loop.state_size), std::back_inserter(operands));
  while (true) {
    throw_if_cancelled();
    operands.insert(operands.end(), invariants.begin(), invariants.end());
    if (loop.condition.run(operands)[0].integer_item() == 0) break;
    operands = loop.body.run(std::move(operands));
    if (!loop.body.has_only_static_tensors()) require_same_state(launch.types, operands);
  }
  std::ranges::move(std::span(operands).first(loop.state_size), launch.results.begin());
}

// In each rule, a flag spreads from the operands to the state that the body computes from them,
// until that changes nothing.

Duals while_jvp(Call call, Values tangents) {
  const Loop loop(call.attribute);
  Mask active = defined_in(tangents);
  while (widen(active, forward_graph(loop.body, active).connected)) {
  }
  const ForwardGraph& step = forward_graph(loop.body, active);
  const Mask carried = resized(active, loop.state_size);
  const Values invariants = split_off(call.operands, loop.state_size);
  const Values invariant_tangents = split_off(tangents, loop.state_size);

  Values initial = Zeros(call.operands, carried).fill(std::move(tangents));
  const auto body = [&](Values state) {
    Duals now = unpack_duals(std::move(state), carried);
    return step.replay(joined(std::move(now.primals), invariants),
                       joined(std::move(now.tangents), invariant_tangents), carried);
  };
  return unpack_duals(traced_loop(loop.extended_condition(invariants), body,
                                  joined(std::move(call.operands), std::move(initial))),
                      carried);
}

/// What the forward loop leaves for the reverse one.
struct SavedLoop {
  ReverseGraphs step;
  Mask active;
  /// Which residuals differ from trip to trip, and so are on `stacks`.
  Mask stacked;
  /// The other residuals.
  Values invariant_residuals;
  Values stacks;
  Value trips;
  Zeros zeros;

  /// The state is the cotangent of each active operand, then the stacks.
  Values step_back(Values state) const {
    const std::size_t state_size = step.connected.size();
    Values rest = split_off(state, state.size() - stacks.size());
    Values residuals = invariant_residuals;
    const Types& parameters = step.backward->parameter_types();
    auto stack = rest.begin();
    for (std::size_t i = 0; i < residuals.size(); ++i) {
      if (!stacked[i]) continue;
      const Type& type = parameters[parameters.size() - residuals.size() + i];
      std::tie(*stack, residuals[i]) = pop(std::move(*stack), type);
      ++stack;
    }
    Values running = unpacked(std::move(state), active);
    Values seeds(state_size);
    std::swap_ranges(seeds.begin(), seeds.end(), running.begin());
    Values sums = step.backward->replay(joined(packed(std::move(seeds), step.connected),
                                               zeros.fill(std::move(running)), residuals));
    return joined(std::move(sums), std::move(rest));
  }

  void operator()(Cotangents& cotangents) const {
    const std::size_t state_size = step.connected.size();
    Values start = joined(std::move(cotangents.outputs), split_off(cotangents.inputs, state_size));
    Values state = joined(zeros.fill(std::move(start)), stacks, Values{trips});
    const auto body = [&](Values now) {
      const Value left = split_off(now, now.size() - 1)[0];
      return joined(step_back(std::move(now)), Values{left - 1});
    };
    state = traced_loop([](const Values& now) { return now.back() > 0; }, body, std::move(state));
    Values sums = unpacked(std::move(state), active);
    cotangents.inputs.resize(sums.size());
    for (std::size_t i = 0; i < sums.size(); ++i) cotangents.add(i, std::move(sums[i]));
  }
};

Recorded while_vjp(Call call, const Mask& active_operands) {
  const Loop loop(call.attribute);
  Mask active = active_operands;
  while (widen(active, reverse_graphs(loop.body, active).connected)) {
  }
  const ReverseGraphs& step = reverse_graphs(loop.body, active);
  Mask stacked;
  Values invariant_residuals;
  Values stacks;
  for (const Residual& residual : step.residuals) {
    stacked.push_back(!residual.is_operand || residual.index < loop.state_size);
    invariant_residuals.push_back(stacked.back() ? Value() : call.operands[residual.index]);
    if (stacked.back()) stacks.push_back(empty_stack());
  }
  Zeros zeros(call.operands, active);
  const Values invariants = split_off(call.operands, loop.state_size);

  // The state is the loop's own, then the stacks, then the number of trips.
  const auto body = [&](Values state) {
    Values saved = split_off(state, loop.state_size);
    state = joined(std::move(state), invariants);
    Values residuals = operand_residuals(step.residuals, state);
    state = step.forward->replay(std::move(state));
    add_result_residuals(step.residuals, split_off(state, loop.state_size), residuals);
    residuals = packed(std::move(residuals), stacked);
    for (std::size_t i = 0; i < residuals.size(); ++i) saved[i] = push(saved[i], residuals[i]);
    saved.back() = saved.back() + 1;
    return joined(std::move(state), std::move(saved));
  };
  Values outputs = traced_loop(loop.extended_condition(invariants), body,
                               joined(std::move(call.operands), stacks, values(0)));
  Value trips = split_off(outputs, outputs.size() - 1)[0];
  stacks = split_off(outputs, loop.state_size);
  return {std::move(outputs),
          SavedLoop{step, active, std::move(stacked), std::move(invariant_residuals),
                    std::move(stacks), std::move(trips), std::move(zeros)},
          resized(active, loop.state_size)};
}

Batch while_batch(Call call, const Mask& batched_operands, std::int64_t size) {
  const Loop loop(call.attribute);
  Mask batched = batched_operands;
  while (widen(batched, batched_graph(loop.body, batched, size).batched)) {
  }
  const BatchedGraph& test = batched_graph(loop.condition, batched, size);
  if (test.batched[0]) return run_by_rows(call, batched_operands);

  const BatchedGraph& step = batched_graph(loop.body, batched, size);
  Values state = broadcast_batch({std::move(call.operands), batched_operands}, batched, size);
  const Values invariants = split_off(state, loop.state_size);
  const auto condition = [&](const Values& now) {
    return test.replay(joined(now, invariants)).values[0];
  };
  const auto body = [&](Values now) {
    return broadcast_batch(step.replay(joined(std::move(now), invariants)), batched, size);
  };
  return {traced_loop(condition, body, std::move(state)), resized(batched, loop.state_size)};
}

const Primitive kWhile({
    .name = "while",
    .infer =
        [](const Attribute& attribute, Types operands) {
          const Loop loop(attribute);
          require_arguments(loop.body, operands);
          operands.resize(loop.state_size);
          return operands;
        },
    .kernel = while_kernel,
    .jvp = while_jvp,
    .vjp = while_vjp,
    .batch = while_batch,
});

}  // namespace

Values while_loop(const Condition& condition, const Callable& body, Values state,
                  SourceLocation place) {
  if (!loops_run_eagerly()) return traced_loop(condition, body, std::move(state), place);
  const Types types = types_of(state);
  while (true) {
    throw_if_cancelled();
    const Value goes_on = condition(state);
    require_predicate(goes_on.type());
    if (goes_on.integer_item() == 0) return state;
    state = body(std::move(state));
    require_same_state(types, state);
  }
}

Values for_loop(const Value& count, const std::function<Values(const Value&, Values)>& body,
                Values state, SourceLocation place) {
  if (count.type() != Type{DType::kI64, {}}) {
    throw Error(fmt::format("for_loop: the count is {}, not i64[]", to_string(count.type())));
  }
  const auto step = [&](Values now) {
    const Value i = split_off(now, now.size() - 1)[0];
    now = body(i, std::move(now));
    now.push_back(i + 1);
    return now;
  };
  state.emplace_back(0);
  state = while_loop([&](const Values& now) { return now.back() < count; }, step, std::move(state),
                     place);
  state.pop_back();
  return state;
}

}  // namespace felsen::ad
