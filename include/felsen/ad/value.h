// Tensors.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "felsen/ad/type.h"

#pragma GCC visibility push(default)
namespace felsen::ad {

struct [[gnu::visibility("hidden")]] ValueState;

/// A handle on an immutable tensor. It is *concrete* if it has elements, and *symbolic* if it
/// stands for what a function under trace will compute. Copies are cheap and are the same value to
/// a tape. Concrete values may be shared between threads.
class Value {
 public:
  /// No tensor. In a list of derivatives it stands for zero.
  Value() = default;

  /// A scalar. Inside a traced function it is a literal of the graph, and so symbolic.
  Value(double number);  // NOLINT(google-explicit-constructor)
  template <std::integral T>
  Value(T number)  // NOLINT(google-explicit-constructor)
      : Value(std::same_as<T, bool> ? DType::kBool : DType::kI64,
              static_cast<std::int64_t>(number)) {}

  bool defined() const { return state_ != nullptr; }
  bool is_concrete() const;

  const Type& type() const;
  DType dtype() const { return type().dtype; }
  const Shape& shape() const { return type().shape; }
  int rank() const { return shape().rank(); }

  /// The elements of a concrete value, valid while a handle on it lives. Booleans are integers.
  std::span<const double> doubles() const;
  std::span<const std::int64_t> integers() const;
  std::vector<double> to_vector() const;

  /// The only element of a concrete value.
  double item() const;
  std::int64_t integer_item() const;

 private:
  friend struct ValueState;
  Value(DType dtype, std::int64_t number);

  std::shared_ptr<ValueState> state_;
};

using Values = std::vector<Value>;

/// A function from tensors to tensors.
using Callable = std::function<Values(Values)>;

/// Concrete tensors from row-major elements. Without a shape they are vectors.
Value tensor(const std::vector<double>& elements);
Value tensor(const std::vector<double>& elements, const Shape& shape);
Value indices(const std::vector<std::int64_t>& elements);
Value indices(const std::vector<std::int64_t>& elements, const Shape& shape);

/// Like `Values{a, b}`, but moves from temporaries, which a braced list cannot do. An update
/// writes in place only if no other handle on its operand is left.
template <class... Ts>
Values values(Ts&&... items) {
  Values list;
  list.reserve(sizeof...(items));
  (list.emplace_back(std::forward<Ts>(items)), ...);
  return list;
}

}  // namespace felsen::ad
#pragma GCC visibility pop
