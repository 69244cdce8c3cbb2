// Walking several tensors at once, under broadcasting or transposition.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "felsen/ad/type.h"

namespace felsen::ad {

using Strides = std::array<std::int64_t, Shape::kMaxRank>;

/// The strides of a row-major tensor of shape `own` along the axes of `whole`, to which it
/// broadcasts: zero where it is repeated.
inline Strides strides_in(const Shape& own, const Shape& whole) {
  Strides strides{};
  std::int64_t stride = 1;
  for (int axis = own.rank() - 1; axis >= 0; --axis) {
    strides[axis + whole.rank() - own.rank()] = own[axis] == 1 ? 0 : stride;
    stride *= own[axis];
  }
  return strides;
}

/// A stretch of elements, in each of `N` tensors.
template <std::size_t N>
struct Run {
  std::array<std::int64_t, N> start{};
  std::array<std::int64_t, N> step{};
  std::int64_t count = 1;
};

/// Visits the elements of `shape` in row-major order, in runs that are as long as possible.
template <std::size_t N, class Visit>
void for_each_run(const Shape& shape, const std::array<Strides, N>& strides, const Visit& visit) {
  if (shape.size() == 0) return;
  Run<N> run;
  int outer = shape.rank();
  for (; outer > 0; --outer) {
    const int axis = outer - 1;
    if (shape[axis] == 1) continue;
    bool continues = true;
    for (std::size_t k = 0; k < N; ++k) {
      if (run.count == 1) run.step[k] = strides[k][axis];
      continues &= strides[k][axis] == run.step[k] * run.count;
    }
    if (!continues) break;
    run.count *= shape[axis];
  }
  Strides position{};
  for (int axis = 0; axis >= 0;) {
    visit(run);
    for (axis = outer - 1; axis >= 0; --axis) {
      const bool wraps = ++position[axis] == shape[axis];
      for (std::size_t k = 0; k < N; ++k) {
        run.start[k] += strides[k][axis] * (wraps ? 1 - shape[axis] : 1);
      }
      if (!wraps) break;
      position[axis] = 0;
    }
  }
}

}  // namespace felsen::ad
