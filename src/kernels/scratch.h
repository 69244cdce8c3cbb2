// The arrays that kernels work on, and the memory that they work in.
#pragma once

#include <algorithm>
#include <cstddef>

#include "src/support/dual_pointer.h"

namespace felsen::kernels {

using In = DualPointer<const double>;
using Out = DualPointer<double>;

/// An array without a tangent.
template <class T>
DualPointer<T> plain(T* numbers) {
  return {numbers, numbers};
}

inline void clear(Out array, std::size_t count) {
  std::fill_n(array.value, count, 0.0);
  if (array.has_tangent()) std::fill_n(array.tangent, count, 0.0);
}

inline void copy(In from, std::size_t count, Out to) {
  std::copy_n(from.value, count, to.value);
  if (to.has_tangent()) std::copy_n(from.tangent, count, to.tangent);
}

inline void add(In from, std::size_t count, Out to) {
  for (std::size_t i = 0; i < count; ++i) to.value[i] += from.value[i];
  if (!to.has_tangent()) return;
  for (std::size_t i = 0; i < count; ++i) to.tangent[i] += from.tangent[i];
}

/// Into the second-level cache.
template <bool kHasTangent>
[[gnu::always_inline]] inline void prefetch(In array, std::size_t count) {
  for (std::size_t i = 0; i < count; i += 8) {
    __builtin_prefetch(array.value + i, 0, 2);
    if constexpr (kHasTangent) __builtin_prefetch(array.tangent + i, 0, 2);
  }
}

/// Working memory that its thread keeps from call to call. Instances must nest.
class Scratch {
 public:
  explicit Scratch(bool has_tangents);
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  /// Aligned to a cache line, and valid while this object lives.
  Out take(std::size_t count) const;
  Out take_zeros(std::size_t count) const;

 private:
  bool has_tangents_;
  std::size_t first_block_;
};

inline std::size_t round_up(std::size_t count, std::size_t step) {
  return (count + step - 1) / step * step;
}

}  // namespace felsen::kernels
