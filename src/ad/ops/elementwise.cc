#include "src/ad/ops/elementwise.h"

#include <algorithm>

#include "src/ad/ops/derivatives.h"

namespace felsen::ad {

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  if (a.rank() < b.rank()) return broadcast_shapes(b, a);
  const int extra = a.rank() - b.rank();
  Shape shape = a.slice(0, extra);
  for (int axis = 0; axis < b.rank(); ++axis) {
    const std::int64_t x = a[axis + extra];
    const std::int64_t y = b[axis];
    require(x == y || x == 1 || y == 1 || x == kUnknown || y == kUnknown,
            "the shapes do not broadcast");
    shape.push_back(x == 1 || (x == kUnknown && y != 1) ? y : x);
  }
  return shape;
}

Shape broadcast_shapes(const Types& operands) {
  Shape shape = operands.at(0).shape;
  for (const Type& type : operands) {
    if (type.shape != shape) shape = broadcast_shapes(shape, type.shape);
  }
  return shape;
}

void align_batch_axes(Values& operands, const Mask& batched) {
  int rank = 0;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    rank = std::max(rank, operands[i].rank() + (batched[i] ? 0 : 1));
  }
  for (std::size_t i = 0; i < operands.size(); ++i) {
    while (batched[i] && operands[i].rank() < rank) {
      operands[i] = expand_dims(std::move(operands[i]), 1);
    }
  }
}

Rules elementwise(Rules rules, Partial partial) {
  rules.batch = [](Call call, const Mask& batched, std::int64_t /*size*/) {
    align_batch_axes(call.operands, batched);
    return Batch{call.run(), {true}};
  };
  if (!partial) return rules;
  rules.jvp = [partial](const Call& call, Values tangents) {
    const Value y = call.with(call.operands);
    Value total;
    for (std::size_t i = 0; i < tangents.size(); ++i) {
      if (!tangents[i].defined()) continue;
      accumulate(total, partial(i, call.operands, y, std::move(tangents[i])));
    }
    return Duals{{y}, values(broadcast_to(std::move(total), Extents::of(y)))};
  };
  rules.vjp = [partial](Call call, const Mask& active) {
    const Value y = call.with(call.operands);
    auto pullback = [partial, active, y, x = std::move(call.operands)](Cotangents& cotangents) {
      for (std::size_t i = 0; i < x.size(); ++i) {
        if (!active[i]) continue;
        cotangents.add(i, sum_to(partial(i, x, y, cotangents.outputs[0]), Extents::of(x[i])));
      }
    };
    return Recorded{{y}, std::move(pullback), {}};
  };
  return rules;
}

Value as_real(Value x) {
  if (x.dtype() == DType::kI64) return cast(std::move(x), DType::kF64);
  return x;
}

Values promoted(Value a, Value b) {
  if (a.dtype() == b.dtype()) return values(std::move(a), std::move(b));
  return values(as_real(std::move(a)), as_real(std::move(b)));
}

void* result_elements(Launch& launch) {
  const auto fits = [&](const Value& x) { return is_writable(x) && x.type() == launch.types[0]; };
  const auto spare = std::ranges::find_if(launch.operands, fits);
  if (spare == launch.operands.end()) {
    launch.results[0] = uninitialized(launch.types[0]);
  } else {
    launch.results[0] = std::move(*spare);
    bytes_written() += launch.types[0].shape.size() * kElementBytes;
  }
  return elements<void>(launch.results[0]);
}

}  // namespace felsen::ad
