// Arrays that may carry a tangent.
#pragma once

#include <cstddef>
#include <type_traits>

namespace felsen {

/// Two arrays of one layout: numbers, and their directional derivatives. In a pass without
/// tangents both point to the numbers, and only `value` is used.
template <class T>
struct DualPointer {
  T* value = nullptr;
  T* tangent = nullptr;

  DualPointer operator+(std::size_t offset) const { return {value + offset, tangent + offset}; }
  operator DualPointer<const T>() const { return {value, tangent}; }  // NOLINT(*-explicit-*)
  explicit operator bool() const { return value != nullptr; }
  /// Only for outputs: an input may be its own tangent.
  bool has_tangent() const
    requires(!std::is_const_v<T>)
  {
    return tangent != value;
  }
};
}  // namespace felsen
