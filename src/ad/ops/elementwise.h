// What operations that work element by element have in common.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <type_traits>

#include "felsen/ad/ops.h"
#include "felsen/ad/primitive.h"
#include "src/ad/ops/strides.h"
#include "src/ad/ops/thin_products.h"
#include "src/ad/value_state.h"

namespace felsen::ad {

/// `seed` times the derivative of the result `y` in operand `i`.
using Partial = Value (*)(std::size_t i, const Values& x, const Value& y, Value seed);

/// Adds the batching rule and, given `partial`, both derivative rules.
Rules elementwise(Rules rules, Partial partial = nullptr);

Shape broadcast_shapes(const Shape& a, const Shape& b);
Shape broadcast_shapes(const Types& operands);

/// Gives each batched operand the rank of the largest one, so that the batch axes line up.
void align_batch_axes(Values& operands, const Mask& batched);

/// Casts an integer to real.
Value as_real(Value x);
/// Both real, if either is.
Values promoted(Value a, Value b);

/// Makes the result, in an operand's buffer if one can be overwritten, and returns its elements.
void* result_elements(Launch& launch);

template <class In, class Out, class F>
void map_elements(Launch& launch, F f) {
  const In* x = elements<In>(launch.operands[0]);
  auto* y = static_cast<Out*>(result_elements(launch));
  const std::int64_t count = launch.types[0].shape.size();
#pragma omp simd
  for (std::int64_t i = 0; i < count; ++i) y[i] = f(x[i]);
}

template <class In, class Out, class F>
void zip_elements(Launch& launch, F f) {
  const Shape& shape = launch.types[0].shape;
  const In* first = elements<In>(launch.operands[0]);
  const In* second = elements<In>(launch.operands[1]);
  const std::array strides = {strides_in(launch.operands[0].shape(), shape),
                              strides_in(launch.operands[1].shape(), shape)};
  auto* y = static_cast<Out*>(result_elements(launch));
  for_each_run(shape, strides, [&](const Run<2>& run) {
    const In* a = first + run.start[0];
    const In* b = second + run.start[1];
    const std::int64_t count = run.count;
    if (run.step[0] == 0) {
#pragma omp simd
      for (std::int64_t i = 0; i < count; ++i) y[i] = f(*a, b[i]);
    } else if (run.step[1] == 0) {
#pragma omp simd
      for (std::int64_t i = 0; i < count; ++i) y[i] = f(a[i], *b);
    } else if constexpr (std::is_same_v<F, std::multiplies<>> && std::is_same_v<Out, double>) {
      multiply_rows(a, b, count, y);
    } else {
#pragma omp simd
      for (std::int64_t i = 0; i < count; ++i) y[i] = f(a[i], b[i]);
    }
    y += count;
  });
}

}  // namespace felsen::ad
