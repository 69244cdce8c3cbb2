#include "felsen/ad/type.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <string_view>

namespace felsen::ad {

Shape::Shape(std::initializer_list<std::int64_t> extents) {
  for (const std::int64_t extent : extents) push_back(extent);
}

bool Shape::is_static() const { return std::ranges::find(extents_, kUnknown) == extents_.end(); }

std::int64_t Shape::size() const {
  std::int64_t size = 1;
  for (int axis = 0; axis < rank_; ++axis) {
    if (extents_[axis] == kUnknown) return kUnknown;
    if (__builtin_mul_overflow(size, extents_[axis], &size)) {
      throw Error(fmt::format("the shape {} has too many elements", to_string(*this)));
    }
  }
  return size;
}

void Shape::push_back(std::int64_t extent) {
  if (rank_ == kMaxRank) throw Error(fmt::format("a shape has at most {} axes", kMaxRank));
  if (extent < kUnknown || extent > std::numeric_limits<std::int32_t>::max()) {
    throw Error(fmt::format("{} is not a valid extent", extent));
  }
  extents_[rank_++] = static_cast<std::int32_t>(extent);
}

Shape Shape::slice(int begin, int end) const {
  Shape part;
  for (int axis = begin; axis < end; ++axis) part.push_back(extents_[axis]);
  return part;
}

Shape operator+(Shape left, const Shape& right) {
  for (int axis = 0; axis < right.rank(); ++axis) left.push_back(right[axis]);
  return left;
}

bool compatible(const Shape& a, const Shape& b) {
  if (a.rank() != b.rank()) return false;
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (a[axis] != b[axis] && a[axis] != kUnknown && b[axis] != kUnknown) return false;
  }
  return true;
}

bool compatible(const Type& a, const Type& b) {
  return a.dtype == b.dtype && compatible(a.shape, b.shape);
}

std::string to_string(const Shape& shape) {
  std::string text = "[";
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (axis > 0) text += ',';
    text += shape[axis] == kUnknown ? "?" : std::to_string(shape[axis]);
  }
  return text + "]";
}

std::string to_string(const Type& type) {
  if (type.dtype == DType::kStack) return "stack";
  constexpr std::array<std::string_view, 3> kNames = {"f64", "i64", "bool"};
  return std::string(kNames.at(static_cast<std::size_t>(type.dtype))) + to_string(type.shape);
}

std::string to_string(const Types& types) {
  std::string text = "(";
  for (const Type& type : types) text += (text.size() > 1 ? ", " : "") + to_string(type);
  return text + ")";
}

}  // namespace felsen::ad
