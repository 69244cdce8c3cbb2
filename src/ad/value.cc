#include "felsen/ad/value.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <limits>
#include <new>

#include "src/ad/scope.h"
#include "src/ad/value_state.h"

namespace felsen::ad {
namespace {

std::size_t bytes_of(const Type& type) {
  const auto count = static_cast<std::size_t>(type.shape.size());
  if (count > std::numeric_limits<std::size_t>::max() / 2 / kElementBytes) throw std::bad_alloc();
  return count * kElementBytes;
}

template <class T>
Value make_tensor(std::span<const T> source, const Type& type) {
  if (type.shape.size() != std::ssize(source)) {
    throw Error(fmt::format("{} elements do not make a tensor {}", source.size(), to_string(type)));
  }
  Value x = uninitialized(type);
  std::ranges::copy(source, elements<T>(x));
  return x;
}

template <class T>
std::span<const T> read(const Value& x, bool has_right_dtype, const char* wanted) {
  if (const auto& symbol = ValueState::of(x).symbol) {
    if (!symbol->scope->is_open) throw_escaped(x, "reading elements");
    throw Error(fmt::format("a value {} has no elements while {} is traced", to_string(x.type()),
                            symbol->scope->description));
  }
  if (!has_right_dtype) throw Error(fmt::format("{} holds no {}", to_string(x.type()), wanted));
  return {elements<const T>(x), static_cast<std::size_t>(x.shape().size())};
}

template <class T>
T only(std::span<const T> all, const Type& type) {
  if (all.size() != 1) throw Error(fmt::format("item: {} is not one number", to_string(type)));
  return all[0];
}

}  // namespace

Id next_id() {
  constexpr Id kBlock = Id{1} << 32;
  static std::atomic<Id> next_block = kBlock;
  thread_local Id next = 0;
  if (next % kBlock == 0) next = next_block.fetch_add(kBlock, std::memory_order_relaxed);
  return next++;
}

Value ValueState::make(const Type& type) {
  Value x;
  x.state_ = std::make_shared<ValueState>(type);
  return x;
}

Types types_of(std::span<const Value> values) {
  Types types;
  types.reserve(values.size());
  for (const Value& x : values) types.push_back(x.type());
  return types;
}

void throw_escaped(const Value& x, const std::string& user) {
  throw Error(fmt::format("{}: a value {} escaped from {}; return it from there instead", user,
                          to_string(x.type()), ValueState::of(x).symbol->scope->description));
}

Value uninitialized(const Type& type) {
  Value x = ValueState::make(type);
  ValueState& state = ValueState::of(x);
  const std::size_t bytes = bytes_of(type);
  if (bytes > state.small.size()) state.storage = allocate_buffer(bytes);
  bytes_written() += bytes;
  return x;
}

Value absent(const Type& type) {
  Value x = ValueState::make(type);
  ValueState& state = ValueState::of(x);
  state.is_zero = true;
  if (bytes_of(type) > state.small.size()) state.storage = shared_zeros(bytes_of(type));
  return x;
}

Value relabeled(Value x, const Shape& shape) {
  ValueState& state = ValueState::of(x);
  if (ValueState::is_sole_handle(x)) {
    state.type.shape = shape;
    state.id = next_id();
    state.tangents.clear();
    return x;
  }
  Value alias = ValueState::make({state.type.dtype, shape});
  ValueState& copy = ValueState::of(alias);
  copy.is_zero = state.is_zero;
  copy.storage = state.storage;
  copy.small = state.small;
  return alias;
}

bool is_writable(const Value& x) {
  const ValueState& state = ValueState::of(x);
  return ValueState::is_sole_handle(x) && !state.is_zero && state.storage.use_count() <= 1;
}

Value writable(Value x) {
  if (is_writable(x)) return x;
  Value copy = uninitialized(x.type());
  if (is_absent(x)) {
    std::memset(elements<void>(copy), 0, bytes_of(x.type()));
  } else {
    std::memcpy(elements<void>(copy), elements<void>(x), bytes_of(x.type()));
  }
  return copy;
}

Value::Value(double number)
    : Value(literal(make_tensor<double>({&number, 1}, {DType::kF64, {}}))) {}

Value::Value(DType dtype, std::int64_t number)
    : Value(literal(make_tensor<std::int64_t>({&number, 1}, {dtype, {}}))) {}

bool Value::is_concrete() const { return !ValueState::of(*this).symbol; }

const Type& Value::type() const { return ValueState::of(*this).type; }

std::span<const double> Value::doubles() const {
  return read<double>(*this, dtype() == DType::kF64, "reals");
}

std::span<const std::int64_t> Value::integers() const {
  return read<std::int64_t>(*this, !is_differentiable(type()), "integers");
}

std::vector<double> Value::to_vector() const {
  const std::span<const double> all = doubles();
  return {all.begin(), all.end()};
}

double Value::item() const { return only(doubles(), type()); }

std::int64_t Value::integer_item() const { return only(integers(), type()); }

Value tensor(const std::vector<double>& elements) {
  return tensor(elements, {std::ssize(elements)});
}

Value tensor(const std::vector<double>& elements, const Shape& shape) {
  return make_tensor<double>(elements, {DType::kF64, shape});
}

Value indices(const std::vector<std::int64_t>& elements) {
  return indices(elements, {std::ssize(elements)});
}

Value indices(const std::vector<std::int64_t>& elements, const Shape& shape) {
  return make_tensor<std::int64_t>(elements, {DType::kI64, shape});
}

}  // namespace felsen::ad
