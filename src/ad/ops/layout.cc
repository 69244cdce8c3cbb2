// Operations that move elements without changing them.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "src/ad/batching.h"
#include "src/ad/ops/derivatives.h"
#include "src/ad/ops/extents.h"
#include "src/ad/ops/strides.h"
#include "src/ad/value_state.h"

namespace felsen::ad {
namespace {

using Axes = std::vector<int>;

Axes first_axes(int count) {
  Axes axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Value swap_axes(Value x, int a, int b) {
  Axes axes = first_axes(x.rank());
  std::swap(axes[a], axes[b]);
  return transpose(std::move(x), std::move(axes));
}

const Primitive kReshape({
    .name = "reshape",
    .infer =
        [](const Attribute& attribute, const Types& operands) {
          const Type result = bound_type(attribute, operands, 1);
          const Shape& from = operands[0].shape;
          if (from.is_static() && result.shape.is_static() && from.size() != result.shape.size()) {
            throw Error("the size differs from that of " + to_string(result.shape));
          }
          return Types{result};
        },
    .kernel =
        [](Launch& launch) {
          launch.results[0] = relabeled(std::move(launch.operands[0]), launch.types[0].shape);
        },
    .jvp = linear_jvp,
    .vjp = linear_vjp([](const Call& call) -> LinearMap {
      return
          [from = Extents::of(call.operands[0])](Value y) { return reshape(std::move(y), from); };
    }),
    .batch =
        [](const Call& call, const Mask&, std::int64_t size) {
          return Batch{{reshape(call.operands[0], Shape{size} + call.attribute.as<Type>().shape)},
                       {true}};
        },
});

template <class T>
void permute(Launch& launch) {
  const Shape& from = launch.operands[0].shape();
  const Strides own = strides_in(from, from);
  Strides strides{};
  std::ranges::transform(launch.attribute.as<Axes>(), strides.begin(),
                         [&](int a) { return own[a]; });
  const T* x = elements<T>(launch.operands[0]);
  T* y = launch.allocate<T>().data();
  for_each_run(launch.types[0].shape, std::array<Strides, 1>{strides}, [&](const Run<1>& run) {
    for (std::int64_t i = 0; i < run.count; ++i) *y++ = x[run.start[0] + i * run.step[0]];
  });
}

const Primitive kTranspose({
    .name = "transpose",
    .infer =
        [](const Attribute& attribute, const Types& operands) {
          const Axes& axes = attribute.as<Axes>();
          require(std::ranges::is_permutation(axes, first_axes(operands[0].shape.rank())),
                  "the order must name each axis once");
          Shape shape;
          for (const int axis : axes) shape.push_back(operands[0].shape[axis]);
          return Types{{operands[0].dtype, shape}};
        },
    .kernel =
        [](Launch& launch) {
          launch.types[0].dtype == DType::kF64 ? permute<double>(launch)
                                               : permute<std::int64_t>(launch);
        },
    .jvp = linear_jvp,
    .vjp = linear_vjp([](const Call& call) -> LinearMap {
      return [axes = call.attribute.as<Axes>()](Value y) {
        Axes inverse(axes.size());
        for (int axis = 0; axis < std::ssize(axes); ++axis) inverse[axes[axis]] = axis;
        return transpose(std::move(y), std::move(inverse));
      };
    }),
    .batch =
        [](const Call& call, const Mask&, std::int64_t) {
          Axes axes = {0};
          for (const int axis : call.attribute.as<Axes>()) axes.push_back(axis + 1);
          return Batch{{transpose(call.operands[0], std::move(axes))}, {true}};
        },
    .linear_in = {0},
});

/// The transpose of `concat`: the first operand, cut into parts shaped like the others.
extern const Primitive kSplit;

Types infer_concat(const Attribute& /*attribute*/, const Types& operands) {
  require(!operands.empty() && operands[0].shape.rank() > 0, "there must be parts with rows");
  const Shape row = operands[0].shape.slice(1);
  std::int64_t rows = 0;
  for (const auto& [dtype, shape] : operands) {
    require(dtype == operands[0].dtype && shape.rank() > 0 && compatible(shape.slice(1), row),
            "the rows of the parts differ");
    rows = rows == kUnknown || shape[0] == kUnknown ? kUnknown : rows + shape[0];
  }
  return {{operands[0].dtype, Shape{rows} + row}};
}

std::size_t bytes_in(const Value& x) { return x.shape().size() * kElementBytes; }

const Primitive kConcat({
    .name = "concat",
    .infer = infer_concat,
    .kernel =
        [](Launch& launch) {
          launch.results[0] = uninitialized(launch.types[0]);
          auto* y = elements<std::byte>(launch.results[0]);
          for (const Value& x : launch.operands) {
            y = std::copy_n(elements<std::byte>(x), bytes_in(x), y);
          }
        },
    .jvp =
        [](Call call, Values tangents) {
          const Zeros zeros(call.operands, Mask(tangents.size(), true));
          return Duals{call.run(), values(call.with(zeros.fill(std::move(tangents))))};
        },
    .vjp =
        [](Call call, const Mask& active) {
          auto pullback = [active, zeros = Zeros(call.operands, Mask(active.size(), true))](
                              Cotangents& cotangents) {
            Values operands = zeros.fill(Values(active.size()));
            operands.insert(operands.begin(), cotangents.outputs[0]);
            Values parts = kSplit.bind(std::move(operands));
            for (std::size_t i = 0; i < parts.size(); ++i) {
              if (active[i]) cotangents.add(i, std::move(parts[i]));
            }
          };
          return Recorded{call.run(), std::move(pullback), {}};
        },
    .batch =
        [](Call call, const Mask& batched, std::int64_t size) {
          Values parts = broadcast_batch({std::move(call.operands), batched}, size);
          for (Value& part : parts) part = swap_axes(std::move(part), 0, 1);
          return Batch{{swap_axes(concat(std::move(parts)), 0, 1)}, {true}};
        },
});

const Primitive kSplit({
    .name = "split",
    .infer = [](const Attribute&,
                const Types& operands) { return Types(operands.begin() + 1, operands.end()); },
    .kernel =
        [](Launch& launch) {
          const auto* x = elements<std::byte>(launch.operands[0]);
          for (std::size_t i = 0; i < launch.results.size(); ++i) {
            const Value& part = launch.results[i] = uninitialized(launch.types[i]);
            std::copy_n(x, bytes_in(part), elements<std::byte>(part));
            x += bytes_in(part);
          }
        },
    .jvp =
        [](Call call, Values tangents) {
          Values operands = call.operands;
          operands[0] = std::move(tangents[0]);
          return Duals{call.run(), kSplit.bind(std::move(operands))};
        },
    .vjp =
        [](Call call, const Mask&) {
          Values parts = call.run();
          auto pullback = [zeros = Zeros(parts, Mask(parts.size(), true))](Cotangents& cotangents) {
            cotangents.add(0, concat(zeros.fill(std::move(cotangents.outputs))));
          };
          return Recorded{std::move(parts), std::move(pullback), {}};
        },
    .batch =
        [](Call call, const Mask& batched, std::int64_t size) {
          Values operands = broadcast_batch({std::move(call.operands), batched}, size);
          for (Value& x : operands) x = swap_axes(std::move(x), 0, 1);
          Values parts = kSplit.bind(std::move(operands));
          for (Value& part : parts) part = swap_axes(std::move(part), 0, 1);
          return all_batched(std::move(parts));
        },
    .linear_in = {0},
});

}  // namespace

Value reshape(Value x, const Extents& extents) {
  return bind_reshaping(kReshape, std::move(x), extents);
}

Value expand_dims(Value x, int axis) {
  axis = checked_axis(axis, x.rank() + 1, "expand_dims", x);
  std::vector<Axis> axes = axes_of(x);
  axes.insert(axes.begin() + axis, {Value(), 1});
  const Extents extents = extents_from(std::exchange(axes, {}));
  return reshape(std::move(x), extents);
}

Value squeeze(Value x, int axis) {
  axis = checked_axis(axis, x.rank(), "squeeze", x);
  if (!compatible(x.shape().slice(axis, axis + 1), {1})) {
    throw Error("squeeze(" + to_string(x.type()) + "): the extent of the axis is not 1");
  }
  std::vector<Axis> axes = axes_of(x);
  axes.erase(axes.begin() + axis);
  const Extents extents = extents_from(std::exchange(axes, {}));
  return reshape(std::move(x), extents);
}

Value transpose(Value x, std::vector<int> axes) {
  return kTranspose(values(std::move(x)), Attribute::of(std::move(axes)));
}

Value transpose(Value x) {
  const int rows = checked_axis(-2, x.rank(), "transpose", x);
  return swap_axes(std::move(x), rows, rows + 1);
}

Value concat(Values parts) { return kConcat(std::move(parts)); }

Value stack(Values parts) {
  for (Value& part : parts) part = expand_dims(std::move(part), 0);
  return concat(std::move(parts));
}

template <class>
Values split(Value x, const std::vector<std::int64_t>& sizes) {
  const std::int64_t extent = x.shape()[checked_axis(0, x.rank(), "split", x)];
  if (!x.shape().is_static() || sizes.empty() || std::ranges::min(sizes) < 0 ||
      std::reduce(sizes.begin(), sizes.end()) != extent) {
    throw Error("split(" + to_string(x.type()) + "): the sizes must add up to a known extent");
  }
  Values operands;
  for (const std::int64_t size : sizes) {
    operands.push_back(zero_derivative(x.dtype(), Shape{size} + x.shape().slice(1)));
  }
  operands.insert(operands.begin(), std::move(x));
  return kSplit.bind(std::move(operands));
}
template Values split<>(Value, const std::vector<std::int64_t>&);

}  // namespace felsen::ad
