#include "src/ad/ops/derivatives.h"

#include <fmt/format.h>

#include "src/ad/ops/extents.h"
#include "src/ad/ops/stack.h"
#include "src/ad/scope.h"

namespace felsen::ad {
namespace {

void pass_through(Launch& launch) { launch.results[0] = std::move(launch.operands[0]); }

const Primitive kStopGradient({
    .name = "stop_gradient",
    .infer = same_types,
    .kernel = pass_through,
    .batch = batch_unchanged,
});

const Primitive kZero({
    .name = "zero",
    .infer = [](const Attribute& attribute,
                const Types& operands) { return Types{bound_type(attribute, operands, 0)}; },
    .kernel = [](Launch& launch) { launch.results[0] = absent(launch.types[0]); },
});

}  // namespace

const Primitive kIdentity({
    .name = "identity",
    .infer = same_types,
    .kernel = pass_through,
    .jvp = [](Call call, Values tangents) { return Duals{call.run(), std::move(tangents)}; },
    .vjp = linear_vjp([](const Call&) { return LinearMap([](Value x) { return x; }); }),
    .batch = batch_unchanged,
});

Value identity(Value x) { return kIdentity(values(std::move(x))); }

Value stop_gradient(Value x) { return kStopGradient(values(std::move(x))); }

Value zero_derivative(DType dtype, const Extents& extents) {
  if (extents.shape().is_static()) return literal(absent({dtype, extents.shape()}));
  return bind_with_type(kZero, {}, dtype, extents)[0];
}

Value zero_derivative(const Value& like) {
  return zero_derivative(like.dtype(), Extents::of(like));
}

Value placeholder(const Type& type) {
  Shape shape;
  for (int axis = 0; axis < type.shape.rank(); ++axis) {
    shape.push_back(type.shape[axis] == kUnknown ? 0 : type.shape[axis]);
  }
  return zero_derivative(type.dtype, shape);
}

Zeros::Zeros(const Values& like, const Mask& wanted) {
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (wanted[i]) blanks_.push_back({i, like[i].dtype(), Extents::of(like[i])});
  }
}

Values Zeros::fill(Values derivatives) const {
  Values filled;
  for (const auto& [position, dtype, extents] : blanks_) {
    Value& given = derivatives[position];
    filled.push_back(given.defined() ? std::move(given) : zero_derivative(dtype, extents));
  }
  return filled;
}

void accumulate(Value& total, Value term) {
  if (!term.defined()) return;
  if (!total.defined()) {
    total = std::move(term);
  } else if (term.dtype() == DType::kStack) {
    total = add_stacks(std::move(total), std::move(term));
  } else {
    total = std::move(total) + std::move(term);
  }
}

void require_derivatives(const char* user, const Values& xs, const Values& derivatives) {
  if (xs.size() != derivatives.size()) {
    throw Error(
        fmt::format("{}: {} derivatives for {} values", user, derivatives.size(), xs.size()));
  }
  for (std::size_t i = 0; i < xs.size(); ++i) {
    if (!derivatives[i].defined()) continue;
    if (xs[i].dtype() != DType::kF64 || !compatible(xs[i].type(), derivatives[i].type())) {
      throw Error(fmt::format("{}: {} cannot be a derivative of value {}, which is {}", user,
                              to_string(derivatives[i].type()), i, to_string(xs[i].type())));
    }
  }
}

Duals linear_jvp(Call call, Values tangents) {
  std::copy(call.operands.begin() + 1, call.operands.end(), tangents.begin() + 1);
  Values outputs = call.run();
  return {std::move(outputs), values(call.with(std::move(tangents)))};
}

std::function<Recorded(Call, const Mask&)> linear_vjp(LinearMap (*transpose_of)(const Call&)) {
  return [transpose_of](Call call, const Mask& /*active*/) {
    auto pullback = [transposed = transpose_of(call)](Cotangents& cotangents) {
      cotangents.add(0, transposed(std::move(cotangents.outputs[0])));
    };
    return Recorded{call.run(), std::move(pullback), {}};
  };
}

Batch batch_unchanged(Call call, const Mask& /*batched*/, std::int64_t /*size*/) {
  return {call.run(), {true}};
}

Types same_types(const Attribute& /*attribute*/, const Types& operands) { return operands; }

}  // namespace felsen::ad
