// Shapes as operands.
//
// A static shape is an attribute. One with unknown extents travels as a *witness*: a tensor of
// shape [0, extents...], which has no elements to keep alive.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "felsen/ad/ops.h"
#include "felsen/ad/primitive.h"

namespace felsen::ad {

/// One axis of an `Extents` under construction: that of a tensor, or a constant.
struct Axis {
  Value of;
  /// The axis of `of`, or the extent itself.
  std::int64_t number;
};
std::vector<Axis> axes_of(const Value& x, int begin = 0);
Extents extents_from(const std::vector<Axis>& axes);

/// As many rows as `leader` has, each shaped like `row`.
Extents rows_like(const Value& leader, const Value& row);
/// The extents of `x`, with its leading axis replaced by `leading`.
Extents unflattened(const Shape& leading, const Value& x);

/// Binds a primitive whose attribute is the `Type` with these extents, followed, unless that is
/// static, by a witness as one more operand.
Values bind_with_type(const Primitive& primitive, Values operands, DType dtype,
                      const Extents& extents);
/// The same for an operation that changes only the shape of `x`, and is left out if it does not.
Value bind_reshaping(const Primitive& primitive, Value x, const Extents& extents);
/// For that primitive's `infer`: the type, as exactly as it is known.
Type bound_type(const Attribute& attribute, const Types& operands, std::size_t operand_count);

/// Counts a negative axis from `rank`. Throws if it is not below `rank`.
int checked_axis(int axis, int rank, const char* user, const Value& x);

}  // namespace felsen::ad
