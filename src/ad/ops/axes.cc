// Operations along any axis, from those along the leading one.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "felsen/ad/ops.h"
#include "src/ad/ops/extents.h"

namespace felsen::ad {
namespace {

/// Moves the `count` axes that start at `from`, so that they start at `to`.
Value move_axes(Value x, int from, int count, int to) {
  if (from == to || count == 0) return x;
  std::vector<int> order(x.rank());
  std::iota(order.begin(), order.end(), 0);
  const auto at = [&](int axis) { return order.begin() + axis; };
  from > to ? std::rotate(at(to), at(from), at(from + count))
            : std::rotate(at(from), at(from + count), at(to + count));
  return transpose(std::move(x), std::move(order));
}

Value update_along(Value (*update)(Value, Value, Value), const char* name, Value x, Value index,
                   Value entries, int axis) {
  axis = checked_axis(axis, x.rank(), name, x);
  if (entries.rank() != x.rank() - 1 + index.rank()) {
    throw Error(fmt::format("{}({}, {}, {}): the entries must be shaped as gather gives them", name,
                            to_string(x.type()), to_string(index.type()),
                            to_string(entries.type())));
  }
  entries = move_axes(std::move(entries), axis, index.rank(), 0);
  return move_axis(update(move_axis(std::move(x), axis, 0), std::move(index), std::move(entries)),
                   0, axis);
}

}  // namespace

template <class>
Value move_axis(Value x, int from, int to) {
  from = checked_axis(from, x.rank(), "move_axis", x);
  to = checked_axis(to, x.rank(), "move_axis", x);
  return move_axes(std::move(x), from, 1, to);
}
template Value move_axis<>(Value, int, int);

Value concat_along(Values parts, int axis) {
  for (Value& part : parts) {
    const int own = checked_axis(axis, part.rank(), "concat", part);
    part = move_axis(std::move(part), own, 0);
  }
  return move_axis(concat(std::move(parts)), 0, axis);
}

Value stack_along(Values parts, int axis) {
  for (Value& part : parts) part = expand_dims(std::move(part), axis);
  return concat_along(std::move(parts), axis);
}

template <class>
Values split(Value x, const std::vector<std::int64_t>& sizes, int axis) {
  axis = checked_axis(axis, x.rank(), "split", x);
  Values parts = split(move_axis(std::move(x), axis, 0), sizes);
  for (Value& part : parts) part = move_axis(std::move(part), 0, axis);
  return parts;
}
template Values split<>(Value, const std::vector<std::int64_t>&, int);

template <class>
Value slice(Value x, std::int64_t begin, std::int64_t end, int axis) {
  axis = checked_axis(axis, x.rank(), "slice", x);
  const std::int64_t extent = x.shape()[axis];
  const bool is_known = extent != kUnknown;
  const auto from_start = [&](std::int64_t i) { return i < 0 && is_known ? i + extent : i; };
  const std::int64_t first = from_start(begin);
  const std::int64_t last = from_start(end);
  if (first < 0 || last < first || (is_known && last > extent)) {
    throw Error(fmt::format("slice({}): axis {} has no range from {} to {}", to_string(x.type()),
                            axis, begin, end));
  }
  std::vector<std::int64_t> places(last - first);
  std::iota(places.begin(), places.end(), first);
  return gather_along(std::move(x), indices(places), axis);
}
template Value slice<>(Value, std::int64_t, std::int64_t, int);

Value gather_along(Value x, Value index, int axis) {
  axis = checked_axis(axis, x.rank(), "gather", x);
  const int count = index.rank();
  return move_axes(gather(move_axis(std::move(x), axis, 0), std::move(index)), 0, count, axis);
}

Value scatter_along(Value x, Value index, Value entries, int axis) {
  return update_along(scatter, "scatter", std::move(x), std::move(index), std::move(entries), axis);
}

Value scatter_add_along(Value x, Value index, Value entries, int axis) {
  return update_along(scatter_add, "scatter_add", std::move(x), std::move(index),
                      std::move(entries), axis);
}

}  // namespace felsen::ad
