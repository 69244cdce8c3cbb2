// What a Value refers to, and the ways kernels make and reuse one.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "felsen/ad/value.h"
#include "src/ad/storage.h"

namespace felsen::ad {

/// Outlives its scope, so that a symbol that escapes can say where it was made.
struct ScopeInfo {
  std::string description;
  bool is_open = true;
};

struct Symbol {
  std::shared_ptr<const ScopeInfo> scope;
  std::size_t slot;
  /// Defined if the slot holds a constant.
  Value literal;
};

/// Names a value or a level. On one thread, later ones are larger.
using Id = std::uint64_t;
Id next_id();

struct ValueState {
  explicit ValueState(const Type& value_type) : type(value_type) {}

  Type type;
  /// Levels know values by id and so hold no handle, which would prevent updates in place.
  Id id = next_id();
  /// A derivative known to be absent. Its elements are shared zeros.
  bool is_zero = false;
  /// The elements of a tensor too large for `small`, or the top cell of a stack.
  std::shared_ptr<void> storage;
  alignas(kElementBytes) std::array<std::byte, 4 * kElementBytes> small{};
  std::unique_ptr<const Symbol> symbol;
  /// By forward level. They live here so that they die with their primal.
  std::vector<std::pair<Id, Value>> tangents;

  void* data() { return storage ? storage.get() : small.data(); }

  static ValueState& of(const Value& x) {
    if (!x.state_) throw Error("an empty Value was used as a tensor");
    return *x.state_;
  }
  static bool is_sole_handle(const Value& x) { return x.state_.use_count() == 1; }
  /// A value without elements so far.
  static Value make(const Type& type);
};

inline Id id_of(const Value& x) { return ValueState::of(x).id; }
inline bool is_absent(const Value& x) { return ValueState::of(x).is_zero; }
/// Whether values of this type have derivatives.
inline bool is_differentiable(const Type& type) {
  return type.dtype == DType::kF64 || type.dtype == DType::kStack;
}
Types types_of(std::span<const Value> values);

/// Throws the error for a symbolic value that is used outside its scope.
[[noreturn]] void throw_escaped(const Value& x, const std::string& user);

/// A concrete tensor, for the caller to fill.
Value uninitialized(const Type& type);
/// The absent derivative of a static type, in constant time: zeros, or the empty stack.
Value absent(const Type& type);
/// A new identity for the elements of `x`, under a shape of the same size.
Value relabeled(Value x, const Shape& shape);

/// Whether nothing else can see the elements of `x`, so that a kernel may overwrite them.
bool is_writable(const Value& x);
/// `x` itself if it is writable, else a copy.
Value writable(Value x);

template <class T>
T* elements(const Value& x) {
  return static_cast<T*>(ValueState::of(x).data());
}

}  // namespace felsen::ad
