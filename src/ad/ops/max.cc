#include <algorithm>
#include <limits>

#include "src/ad/ops/derivatives.h"
#include "src/ad/ops/extents.h"
#include "src/ad/ops/thin_products.h"

namespace felsen::ad {
namespace {

void max_kernel(Launch& launch) {
  const int axis = launch.attribute.as<int>();
  const Shape& shape = launch.operands[0].shape();
  const std::int64_t inner = shape.slice(axis + 1).size();
  const double* x = launch.operands[0].doubles().data();
  const std::span<double> largest = launch.allocate();
  std::ranges::fill(largest, -std::numeric_limits<double>::infinity());
  for (double* y = largest.data(); y != largest.data() + largest.size(); y += inner) {
    for (std::int64_t k = 0; k < shape[axis]; ++k, x += inner) raise_to_row(x, inner, y);
  }
}

/// Each entry's share in the maximum `y`.
Value shares(const Value& x, const Value& y, int axis) {
  const Value is_largest = cast(equal(x, expand_dims(y, axis)), DType::kF64);
  return is_largest / expand_dims(sum(is_largest, axis), axis);
}

const Primitive kMax({
    .name = "max",
    .infer =
        [](const Attribute& attribute, const Types& operands) {
          require(operands[0].dtype == DType::kF64, "the operand must be real");
          const int axis = attribute.as<int>();
          const Shape& shape = operands[0].shape;
          return Types{{DType::kF64, shape.slice(0, axis) + shape.slice(axis + 1)}};
        },
    .kernel = max_kernel,
    .jvp =
        [](const Call& call, const Values& tangents) {
          const int axis = call.attribute.as<int>();
          const Value y = call.with(call.operands);
          return Duals{{y}, {sum(tangents[0] * shares(call.operands[0], y, axis), axis)}};
        },
    .vjp =
        [](const Call& call, const Mask&) {
          const Value y = call.with(call.operands);
          auto pullback = [y, x = call.operands[0],
                           axis = call.attribute.as<int>()](Cotangents& cotangents) {
            cotangents.add(0, expand_dims(cotangents.outputs[0], axis) * shares(x, y, axis));
          };
          return Recorded{{y}, std::move(pullback), {}};
        },
    .batch =
        [](const Call& call, const Mask&, std::int64_t) {
          return Batch{{max(call.operands[0], call.attribute.as<int>() + 1)}, {true}};
        },
});

}  // namespace

Value max(Value x, int axis) {
  axis = checked_axis(axis, x.rank(), "max", x);
  return kMax(values(std::move(x)), Attribute::of(axis));
}

Value logsumexp(const Value& x, int axis) {
  axis = checked_axis(axis, x.rank(), "logsumexp", x);
  const Value largest = max(stop_gradient(x), axis);
  const Value shift = where(abs(largest) < std::numeric_limits<double>::infinity(), largest, 0.0);
  return log(sum(exp(x - expand_dims(shift, axis)), axis)) + shift;
}

template <class>
Value softmax(const Value& x, int axis) {
  axis = checked_axis(axis, x.rank(), "softmax", x);
  const Value powers = exp(x - expand_dims(max(stop_gradient(x), axis), axis));
  return powers / expand_dims(sum(powers, axis), axis);
}
template Value softmax<>(const Value&, int);

}  // namespace felsen::ad
