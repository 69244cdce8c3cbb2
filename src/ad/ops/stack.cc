#include "src/ad/ops/stack.h"

#include <memory>
#include <ranges>

#include "src/ad/ops/derivatives.h"
#include "src/ad/ops/extents.h"
#include "src/ad/value_state.h"

namespace felsen::ad {
namespace {

constexpr Type kStackType{DType::kStack, {}};

struct Cell {
  Cell(Value value, std::shared_ptr<void> below) : top(std::move(value)), rest(std::move(below)) {}
  Cell(const Cell&) = delete;
  Cell& operator=(const Cell&) = delete;
  // Unlinks in a loop: a stack is as long as its loop, far too deep for recursion.
  ~Cell() {
    while (rest.use_count() == 1) rest = std::exchange(static_cast<Cell*>(rest.get())->rest, {});
  }

  Value top;
  std::shared_ptr<void> rest;
};

const std::shared_ptr<void>& head_of(const Value& stack) { return ValueState::of(stack).storage; }
const Cell* as_cell(const std::shared_ptr<void>& link) { return static_cast<Cell*>(link.get()); }

Value stack_from(std::shared_ptr<void> head) {
  Value stack = ValueState::make(kStackType);
  ValueState::of(stack).storage = std::move(head);
  return stack;
}

Value or_zero(Value derivative, DType dtype, const Extents& extents) {
  if (derivative.defined()) return derivative;
  return zero_derivative(dtype, extents);
}

Types infer_stack(const Attribute& /*attribute*/, const Types& /*operands*/) {
  return {kStackType};
}

extern const Primitive kPop;

/// Pops a derivative, whose missing cells are zeros of these extents.
Values pop_derivative(Value stack, DType dtype, const Extents& extents) {
  return bind_with_type(kPop, values(std::move(stack)), dtype, extents);
}

const Primitive kPush({
    .name = "push",
    .infer = infer_stack,
    .kernel =
        [](Launch& launch) {
          launch.results[0] = stack_from(
              std::make_shared<Cell>(std::move(launch.operands[1]), head_of(launch.operands[0])));
        },
    .jvp =
        [](Call call, Values tangents) {
          Values filled = Zeros(call.operands, {true, true}).fill(std::move(tangents));
          return Duals{call.run(), values(call.with(std::move(filled)))};
        },
    .vjp =
        [](Call call, const Mask& active) {
          auto pullback = [active, dtype = call.operands[1].dtype(),
                           extents = Extents::of(call.operands[1])](Cotangents& cotangents) {
            Values parts = pop_derivative(std::move(cotangents.outputs[0]), dtype, extents);
            for (const std::size_t i : {0, 1}) {
              if (active[i]) cotangents.add(i, std::move(parts[i]));
            }
          };
          return Recorded{call.run(), std::move(pullback), {}};
        },
});

const Primitive kPop({
    .name = "pop",
    .infer =
        [](const Attribute& attribute, const Types& operands) {
          return Types{kStackType, bound_type(attribute, operands, 1)};
        },
    .kernel =
        [](Launch& launch) {
          const Cell* cell = as_cell(head_of(launch.operands[0]));
          launch.results[0] = stack_from(cell ? cell->rest : nullptr);
          launch.results[1] = cell ? cell->top : absent(launch.types[1]);
        },
    .jvp =
        [](Call call, Values tangents) {
          Values outputs = call.run();
          Values popped =
              pop_derivative(std::move(tangents[0]), outputs[1].dtype(), Extents::of(outputs[1]));
          return Duals{std::move(outputs), std::move(popped)};
        },
    .vjp =
        [](Call call, const Mask& /*active*/) {
          Values outputs = call.run();
          auto pullback = [dtype = outputs[1].dtype(),
                           extents = Extents::of(outputs[1])](Cotangents& cotangents) {
            cotangents.add(0,
                           push(or_zero(std::move(cotangents.outputs[0]), DType::kStack, Shape()),
                                or_zero(std::move(cotangents.outputs[1]), dtype, extents)));
          };
          return Recorded{std::move(outputs), std::move(pullback), {}};
        },
});

void add_stacks_kernel(Launch& launch) {
  std::shared_ptr<void> a = head_of(launch.operands[0]);
  std::shared_ptr<void> b = head_of(launch.operands[1]);
  Values sums;
  for (; a && b; a = as_cell(a)->rest, b = as_cell(b)->rest) {
    sums.push_back(as_cell(a)->top);
    accumulate(sums.back(), as_cell(b)->top);
  }
  std::shared_ptr<void> head = a ? a : b;
  for (Value& sum : std::views::reverse(sums)) head = std::make_shared<Cell>(std::move(sum), head);
  launch.results[0] = stack_from(std::move(head));
}

const Primitive kAddStacks({
    .name = "add_stacks",
    .infer = infer_stack,
    .kernel = add_stacks_kernel,
    .jvp =
        [](Call call, Values tangents) {
          accumulate(tangents[0], std::move(tangents[1]));
          return Duals{call.run(), values(std::move(tangents[0]))};
        },
    .vjp =
        [](Call call, const Mask& active) {
          auto pullback = [active](Cotangents& cotangents) {
            for (const std::size_t i : {0, 1}) {
              if (active[i]) cotangents.add(i, cotangents.outputs[0]);
            }
          };
          return Recorded{call.run(), std::move(pullback), {}};
        },
});

}  // namespace

Value empty_stack() { return zero_derivative(DType::kStack, Shape()); }

Value push(Value stack, Value top) { return kPush(values(std::move(stack), std::move(top))); }

std::pair<Value, Value> pop(Value stack, const Type& top) {
  Values parts = kPop.bind(values(std::move(stack)), Attribute::of(top));
  return {std::move(parts[0]), std::move(parts[1])};
}

Value add_stacks(Value a, Value b) { return kAddStacks(values(std::move(a), std::move(b))); }

}  // namespace felsen::ad
