// Gather and scatter.
//
// The attribute counts leading batch axes, which the tensor and the index share: each entry of the
// batch indexes its own rows. Only batching rules make it more than zero.
#include <fmt/format.h>

#include <algorithm>

#include "src/ad/batching.h"
#include "src/ad/ops/derivatives.h"
#include "src/ad/value_state.h"

namespace felsen::ad {
namespace {

extern const Primitive kGather;
extern const Primitive kScatter;
extern const Primitive kScatterAdd;

Type gathered_type(const Attribute& attribute, const Types& operands) {
  const int axis = attribute.as<int>();
  require(operands[0].shape.rank() > axis, "a scalar has no rows");
  require(operands[1].dtype == DType::kI64, "the index must be an integer");
  return {operands[0].dtype, operands[1].shape + operands[0].shape.slice(axis + 1)};
}

Types infer_scatter(const Attribute& attribute, const Types& operands) {
  const Type rows = gathered_type(attribute, operands);
  if (!compatible(rows, operands[2])) throw Error("the rows must be " + to_string(rows));
  return {operands[0]};
}

/// Calls `visit` with the offset of each indexed row, that of its place in the list of rows, and
/// the size of a row.
template <class Visit>
void for_each_row(const Launch& launch, const Type& type, const char* name, const Visit& visit) {
  const int axis = launch.attribute.as<int>();
  const Value& index = launch.operands[1];
  const std::span<const std::int64_t> rows = index.integers();
  const std::int64_t extent = type.shape[axis];
  const std::int64_t width = type.shape.slice(axis + 1).size();
  const std::int64_t per_entry = index.shape().slice(axis).size();
  for (std::int64_t i = 0, first_row = 0; i < std::ssize(rows); first_row += extent) {
    for (const std::int64_t end = i + per_entry; i < end; ++i) {
      if (rows[i] < 0 || rows[i] >= extent) {
        throw Error(fmt::format("{}({}, {}): the index {} is out of range", name, to_string(type),
                                to_string(index.type()), rows[i]));
      }
      visit((first_row + rows[i]) * width, i * width, width);
    }
  }
}

template <class T>
void gather_rows(Launch& launch) {
  const Value& x = launch.operands[0];
  if (is_absent(x)) {
    for_each_row(launch, x.type(), "gather", [](auto, auto, auto) {});
    launch.results[0] = absent(launch.types[0]);
    return;
  }
  const T* from = elements<T>(x);
  T* to = launch.allocate<T>().data();
  for_each_row(launch, x.type(), "gather", [&](auto row, auto place, auto width) {
    if (width == 1) {
      to[place] = from[row];
    } else {
      std::copy_n(from + row, width, to + place);
    }
  });
}

void require_distinct(const Launch& launch) {
  if (launch.operands[1].shape().size() < 2) return;
  std::vector<std::int64_t> offsets;
  for_each_row(launch, launch.types[0], "scatter", [&](auto row, auto, auto width) {
    if (width > 0) offsets.push_back(row);
  });
  std::ranges::sort(offsets);
  if (std::ranges::adjacent_find(offsets) != offsets.end()) {
    throw Error(fmt::format("scatter({}, {}): an index occurs twice; scatter_add allows that",
                            to_string(launch.types[0]), to_string(launch.operands[1].type())));
  }
}

template <class T, bool kAdds>
void scatter_rows(Launch& launch) {
  const char* name = kAdds ? "scatter_add" : "scatter";
  if constexpr (!kAdds) require_distinct(launch);
  const Value& rows = launch.operands[2];
  if (is_absent(rows) && (kAdds || is_absent(launch.operands[0]))) {
    for_each_row(launch, launch.types[0], name, [](auto, auto, auto) {});
    launch.results[0] = std::move(launch.operands[0]);
    return;
  }
  launch.results[0] = writable(std::move(launch.operands[0]));
  T* to = elements<T>(launch.results[0]);
  const T* from = elements<T>(rows);
  for_each_row(launch, launch.types[0], name, [&](auto row, auto place, auto width) {
    if constexpr (kAdds) {
      std::transform(from + place, from + place + width, to + row, to + row, std::plus());
    } else {
      std::copy_n(from + place, width, to + row);
    }
  });
  bytes_written() += rows.shape().size() * kElementBytes;
}

Recorded gather_vjp(Call call, const Mask& /*active*/) {
  auto pullback = [zeros = Zeros(call.operands, {true}), index = call.operands[1],
                   axis = call.attribute](Cotangents& cotangents) {
    Values operands = zeros.fill(std::exchange(cotangents.inputs, Values(2)));
    operands.push_back(index);
    operands.push_back(std::move(cotangents.outputs[0]));
    cotangents.inputs[0] = kScatterAdd(std::move(operands), axis);
  };
  return {call.run(), std::move(pullback), {}};
}

Batch batch_rows(Call call, const Mask& batched, std::int64_t size) {
  const int axis = call.attribute.as<int>();
  if (call.primitive == &kGather && !batched[0] && axis == 0) return {call.run(), {true}};
  Values operands = broadcast_batch({std::move(call.operands), batched}, size);
  return {call.primitive->bind(std::move(operands), Attribute::of(axis + 1)), {true}};
}

Duals scatter_jvp(Call call, Values tangents) {
  Values operands = Zeros(call.operands, {true, false, true}).fill(std::move(tangents));
  operands.insert(operands.begin() + 1, call.operands[1]);
  Values outputs = call.run();
  return {std::move(outputs), values(call.with(std::move(operands)))};
}

Recorded scatter_vjp(Call call, const Mask& active) {
  auto pullback = [active, index = call.operands[1], axis = call.attribute,
                   overwrites = call.primitive == &kScatter,
                   rows = Extents::of(call.operands[2])](Cotangents& cotangents) {
    Value& whole = cotangents.outputs[0];
    if (active[2]) cotangents.add(2, kGather({whole, index}, axis));
    if (!active[0]) return;
    if (overwrites) {
      whole = kScatter(values(std::move(whole), index, zero_derivative(DType::kF64, rows)), axis);
    }
    cotangents.add(0, std::move(whole));
  };
  return {call.run(), std::move(pullback), {}};
}

const Primitive kGather({
    .name = "gather",
    .infer = [](const Attribute& attribute,
                const Types& operands) { return Types{gathered_type(attribute, operands)}; },
    .kernel =
        [](Launch& launch) {
          launch.types[0].dtype == DType::kF64 ? gather_rows<double>(launch)
                                               : gather_rows<std::int64_t>(launch);
        },
    .jvp = linear_jvp,
    .vjp = gather_vjp,
    .batch = batch_rows,
});

template <bool kAdds>
Rules scattering(const char* name) {
  return {
      .name = name,
      .infer = infer_scatter,
      .kernel =
          [](Launch& launch) {
            launch.types[0].dtype == DType::kF64 ? scatter_rows<double, kAdds>(launch)
                                                 : scatter_rows<std::int64_t, kAdds>(launch);
          },
      .jvp = scatter_jvp,
      .vjp = scatter_vjp,
      .batch = batch_rows,
  };
}

const Primitive kScatter(scattering<false>("scatter"));
const Primitive kScatterAdd(scattering<true>("scatter_add"));

}  // namespace

Value gather(Value x, Value index) {
  return kGather(values(std::move(x), std::move(index)), Attribute::of(0));
}

Value scatter(Value x, Value index, Value rows) {
  return kScatter(values(std::move(x), std::move(index), std::move(rows)), Attribute::of(0));
}

Value scatter_add(Value x, Value index, Value rows) {
  return kScatterAdd(values(std::move(x), std::move(index), std::move(rows)), Attribute::of(0));
}

}  // namespace felsen::ad
