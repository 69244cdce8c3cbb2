// Repeating along axes, and its transpose, summing over them.
#include <algorithm>
#include <bit>
#include <cstring>
#include <numeric>

#include "src/ad/ops/derivatives.h"
#include "src/ad/ops/elementwise.h"
#include "src/ad/ops/extents.h"
#include "src/ad/scope.h"

namespace felsen::ad {
namespace {

void require_broadcast(const Shape& from, const Shape& to) {
  if (from.rank() > to.rank() || !compatible(broadcast_shapes(from, to), to)) {
    throw Error(to_string(from) + " does not broadcast to " + to_string(to));
  }
}

template <class T>
void repeat(Launch& launch) {
  const Shape& shape = launch.types[0].shape;
  const T* x = elements<T>(launch.operands[0]);
  T* y = launch.allocate<T>().data();
  if (launch.operands[0].rank() == 0 && std::bit_cast<std::uint64_t>(*x) == 0) {
    std::memset(y, 0, shape.size() * sizeof(T));  // It need not read the memory first.
    return;
  }
  const std::array<Strides, 1> strides = {strides_in(launch.operands[0].shape(), shape)};
  for_each_run(shape, strides, [&](const Run<1>& run) {
    y = run.step[0] == 0 ? std::fill_n(y, run.count, x[run.start[0]])
                         : std::copy_n(x + run.start[0], run.count, y);
  });
}

/// The shape of a batch of `row`, with axes of extent one after the first to make up `rank`.
Shape padded_batch(std::int64_t size, const Shape& row, int rank) {
  Shape shape{size};
  while (shape.rank() + row.rank() < rank) shape.push_back(1);
  return shape + row;
}

const Primitive kBroadcast({
    .name = "broadcast_to",
    .infer =
        [](const Attribute& attribute, const Types& operands) {
          const Type result = bound_type(attribute, operands, 1);
          require_broadcast(operands[0].shape, result.shape);
          return Types{result};
        },
    .kernel =
        [](Launch& launch) {
          launch.types[0].dtype == DType::kF64 ? repeat<double>(launch)
                                               : repeat<std::int64_t>(launch);
        },
    .jvp = linear_jvp,
    .vjp = linear_vjp([](const Call& call) -> LinearMap {
      return [from = Extents::of(call.operands[0])](Value y) { return sum_to(std::move(y), from); };
    }),
    .batch =
        [](const Call& call, const Mask&, std::int64_t size) {
          const Value& x = call.operands[0];
          const Shape to = Shape{size} + call.attribute.as<Type>().shape;
          return Batch{
              {broadcast_to(reshape(x, padded_batch(size, x.shape().slice(1), to.rank())), to)},
              {true}};
        },
    .linear_in = {0},
});

template <class T>
void add_up(Launch& launch) {
  const Shape& shape = launch.operands[0].shape();
  const T* x = elements<T>(launch.operands[0]);
  const std::span<T> totals = launch.allocate<T>();
  std::ranges::fill(totals, 0);
  for_each_run(shape, std::array<Strides, 1>{strides_in(launch.types[0].shape, shape)},
               [&](const Run<1>& run) {
                 T* y = totals.data() + run.start[0];
                 if (run.step[0] == 0) {
                   *y += std::reduce(x, x + run.count);
                 } else {
                   std::transform(x, x + run.count, y, y, std::plus());
                 }
                 x += run.count;
               });
}

const Primitive kSumTo({
    .name = "sum_to",
    .infer =
        [](const Attribute& attribute, const Types& operands) {
          const Type result = bound_type(attribute, operands, 1);
          require(result.dtype != DType::kBool, "the operand must be a number");
          require_broadcast(result.shape, operands[0].shape);
          return Types{result};
        },
    .kernel =
        [](Launch& launch) {
          launch.types[0].dtype == DType::kF64 ? add_up<double>(launch)
                                               : add_up<std::int64_t>(launch);
        },
    .jvp = linear_jvp,
    .vjp = linear_vjp([](const Call& call) -> LinearMap {
      return [from = Extents::of(call.operands[0])](Value y) {
        return broadcast_to(std::move(y), from);
      };
    }),
    .batch =
        [](const Call& call, const Mask&, std::int64_t size) {
          const Value& x = call.operands[0];
          const Shape& to = call.attribute.as<Type>().shape;
          return Batch{{reshape(sum_to(x, padded_batch(size, to, x.rank())), Shape{size} + to)},
                       {true}};
        },
    .linear_in = {0},
});

}  // namespace

Value broadcast_to(Value x, const Extents& extents) {
  return bind_reshaping(kBroadcast, std::move(x), extents);
}

Value sum_to(Value x, const Extents& extents) {
  return bind_reshaping(kSumTo, std::move(x), extents);
}

Value full(const Extents& extents, Value scalar) {
  return broadcast_to(std::move(scalar), extents);
}
Value zeros(const Extents& extents) { return full(extents, 0.0); }
Value ones(const Extents& extents) { return full(extents, 1.0); }

Value arange(std::int64_t count) {
  Value x = uninitialized({DType::kI64, Extents{count}.shape()});
  std::iota(elements<std::int64_t>(x), elements<std::int64_t>(x) + count, 0);
  return literal(std::move(x));
}

Value sum(Value x) { return sum_to(std::move(x), Shape()); }

Value sum(Value x, int axis) {
  axis = checked_axis(axis, x.rank(), "sum", x);
  std::vector<Axis> axes = axes_of(x);
  axes[axis] = {Value(), 1};
  return squeeze(sum_to(std::move(x), extents_from(axes)), axis);
}

}  // namespace felsen::ad
