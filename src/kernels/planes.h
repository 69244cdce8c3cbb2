// Arrays that may carry a tangent.
#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>

namespace felsen::kernels {

/// Two arrays of one layout: numbers, and their directional derivatives. In a pass without
/// tangents both point to the numbers, and only `value` is used.
template <class T>
struct Planes {
  T* value = nullptr;
  T* tangent = nullptr;

  Planes operator+(std::size_t offset) const { return {value + offset, tangent + offset}; }
  operator Planes<const T>() const { return {value, tangent}; }  // NOLINT(*-explicit-*)
  explicit operator bool() const { return value != nullptr; }
  /// Only for outputs: an input may be its own tangent.
  bool has_tangent() const
    requires(!std::is_const_v<T>)
  {
    return tangent != value;
  }
};
using In = Planes<const double>;
using Out = Planes<double>;

/// An array without a tangent.
template <class T>
Planes<T> plain(T* numbers) {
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
