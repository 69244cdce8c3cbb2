// What is known about a tensor before it is computed.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace felsen::ad {

/// Misuse of the framework. The message names the operation and the types involved.
class Error : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

/// `kStack` marks the values that a loop saves for its reverse pass. Only graph dumps show it.
enum class DType : std::uint8_t { kF64, kI64, kBool, kStack };

/// An extent that a traced function learns only when it runs.
inline constexpr std::int64_t kUnknown = -1;

/// The extents of a row-major tensor. `Shape{}` is a scalar's.
class Shape {
 public:
  static constexpr int kMaxRank = 9;

  Shape() = default;
  Shape(std::initializer_list<std::int64_t> extents);

  int rank() const { return rank_; }
  std::int64_t operator[](int axis) const { return extents_[axis]; }

  /// Whether no extent is `kUnknown`.
  bool is_static() const;
  /// The number of elements, or `kUnknown`.
  std::int64_t size() const;

  void push_back(std::int64_t extent);
  /// The axes from `begin` up to, and without, `end`.
  Shape slice(int begin, int end) const;
  Shape slice(int begin) const { return slice(begin, rank_); }
  /// The axes of `left`, then those of `right`.
  friend Shape operator+(Shape left, const Shape& right);

  bool operator==(const Shape&) const = default;

 private:
  std::array<std::int32_t, kMaxRank> extents_{};
  int rank_ = 0;
};

struct Type {
  DType dtype = DType::kF64;
  Shape shape;

  bool operator==(const Type&) const = default;
};
using Types = std::vector<Type>;

/// Whether the two can describe one value: equal but for unknown extents.
bool compatible(const Shape& a, const Shape& b);
bool compatible(const Type& a, const Type& b);

/// As in `f64[?,3]`.
std::string to_string(const Shape& shape);
std::string to_string(const Type& type);
std::string to_string(const Types& types);

}  // namespace felsen::ad
#pragma GCC visibility pop
