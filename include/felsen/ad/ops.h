// Operations on tensors. All are differentiable to any order, in both modes.
// An operand that is taken by value, and moved in, may lend its buffer to the result.
// Some are templates only so that a function of that name in a program takes precedence.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "felsen/ad/value.h"

#pragma GCC visibility push(default)
namespace felsen::ad {

/// A shape to give to a result: a static one, or that of another value, known or not.
class Extents {
 public:
  Extents(const Shape& shape);  // NOLINT(google-explicit-constructor)
  Extents(std::initializer_list<std::int64_t> extents) : Extents(Shape(extents)) {}
  /// The extents of `x`. They do not keep its elements alive.
  static Extents of(const Value& x);

  const Shape& shape() const { return shape_; }

 private:
  friend struct ExtentsAccess;
  Extents(const Shape& shape, Value witness);

  Shape shape_;
  Value witness_;
};

// Element by element, with NumPy's broadcasting. Arithmetic on an integer and a real is real.

Value operator+(Value a, Value b);
Value operator-(Value a, Value b);
Value operator*(Value a, Value b);
/// Always real, also for two integers.
Value operator/(Value a, Value b);
Value operator-(Value x);
Value pow(Value base, Value exponent);
/// At a tie the derivative goes to `a`.
Value maximum(Value a, Value b);
Value minimum(Value a, Value b);

Value exp(Value x);
Value expm1(Value x);
Value log(Value x);
Value log1p(Value x);
Value sqrt(Value x);
Value sin(Value x);
Value cos(Value x);
Value tanh(Value x);
/// `1 / (1 + exp(-x))`
template <class = void>
[[gnu::visibility("default")]] Value sigmoid(Value x);
template <class = void>
[[gnu::visibility("default")]] Value erf(Value x);
/// The logarithm of the absolute value of the gamma function.
template <class = void>
[[gnu::visibility("default")]] Value lgamma(Value x);
Value abs(const Value& x);
Value floor(Value x);

Value operator<(Value a, Value b);
Value operator<=(Value a, Value b);
Value operator>(Value a, Value b);
Value operator>=(Value a, Value b);
Value equal(Value a, Value b);
Value logical_and(Value a, Value b);
Value logical_or(Value a, Value b);
Value logical_not(Value x);
/// `a` where the condition holds, else `b`. Both are computed; `cond` runs one side only.
Value where(Value condition, Value a, Value b);
/// Reals become integers by truncation, and it is an error if they do not fit.
Value cast(Value x, DType dtype);

/// The same elements, as a value that a tape can tell from `x`.
Value identity(Value x);
/// The same elements, with derivative zero.
Value stop_gradient(Value x);

// Shapes. A negative axis counts from the last.

Value full(const Extents& extents, Value scalar);
Value zeros(const Extents& extents);
Value ones(const Extents& extents);
/// The integers from 0 to `count` - 1.
Value arange(std::int64_t count);
/// The identity matrix.
template <class = void>
[[gnu::visibility("default")]] Value eye(std::int64_t size);
/// The leading extent of `x`, as an integer scalar.
Value length(const Value& x);

Value broadcast_to(Value x, const Extents& extents);
Value reshape(Value x, const Extents& extents);
Value expand_dims(Value x, int axis);
Value squeeze(Value x, int axis);
/// Axis `i` of the result is axis `axes[i]` of `x`.
Value transpose(Value x, std::vector<int> axes);
/// Swaps the last two axes.
Value transpose(Value x);
/// Makes axis `from` axis `to`, and keeps the order of the others.
template <class = void>
[[gnu::visibility("default")]] Value move_axis(Value x, int from, int to);

// Joining and cutting. Where no axis is given, it is the leading one.

Value concat(Values parts);
Value concat_along(Values parts, int axis);
/// Joins along a new axis.
Value stack(Values parts);
Value stack_along(Values parts, int axis);
/// The inverse of `concat`: parts of these extents, which must add up to that of `x`.
template <class = void>
[[gnu::visibility("default")]] Values split(Value x, const std::vector<std::int64_t>& sizes);
template <class = void>
[[gnu::visibility("default")]] Values split(Value x, const std::vector<std::int64_t>& sizes,
                                            int axis);
/// From `begin` up to, and without, `end`. If the extent is known, negative ones count from it.
template <class = void>
[[gnu::visibility("default")]] Value slice(Value x, std::int64_t begin, std::int64_t end,
                                           int axis = 0);

// Reductions.

Value sum(Value x);
Value sum(Value x, int axis);
/// Sums over the axes along which `extents` would broadcast to the shape of `x`.
Value sum_to(Value x, const Extents& extents);
/// Tied entries share the derivative equally.
Value max(Value x, int axis);
Value logsumexp(const Value& x, int axis);
/// `exp(x)`, scaled to sum to 1 along the axis.
template <class = void>
[[gnu::visibility("default")]] Value softmax(const Value& x, int axis = -1);
/// Each entry plus those before it along the axis, as reals.
template <class = void>
[[gnu::visibility("default")]] Value cumsum(Value x, int axis = -1);
/// For each entry of a real vector, how many come before it in a stable sort. NaN comes last.
Value ranks(Value x);

// Linear algebra on the last two axes.

/// Which operands of a product are transposed first.
struct Transposed {
  bool left = false;
  bool right = false;
};
/// Leading axes broadcast.
Value matmul(Value a, Value b, Transposed transposed = {});
/// The `x` with `matmul(a, x) == b`. Leading axes must be equal; a singular `a` gives NaN.
Value solve(Value a, Value b);

// Rows, chosen by integer tensors of any shape. An index out of range is an error.

/// The rows `x[index]`.
Value gather(Value x, Value index);
/// `x` with `x[index]` replaced by `rows`. An index may occur only once.
Value scatter(Value x, Value index, Value rows);
/// `x` with `rows` added to `x[index]`. Repeated indices add up.
Value scatter_add(Value x, Value index, Value rows);

// The same along any axis, whose place the axes of `index` take.

Value gather_along(Value x, Value index, int axis);
Value scatter_along(Value x, Value index, Value entries, int axis);
Value scatter_add_along(Value x, Value index, Value entries, int axis);

/// Sends row `i` of `x` to part `parts[i]` of `count`, keeping their order. Parts may be empty.
Values dynamic_partition(const Value& x, Value parts, int count);
/// The inverse of `dynamic_partition`.
Value dynamic_stitch(Values pieces, const Value& parts);

// Random numbers are pure functions of an integer key. A tensor of keys adds its axes in front.

/// An independent key for each integer `counter`.
Value fold_in(Value key, Value counter);
/// Uniform on the open interval from 0 to 1.
Value random_uniform(Value key, const Shape& shape);
Value random_normal(Value key, const Shape& shape);

}  // namespace felsen::ad
#pragma GCC visibility pop
