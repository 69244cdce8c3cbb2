// Adding an operation to the framework. The built-in ones are defined in just this way.
#pragma once

#include <any>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "felsen/ad/transforms.h"
#include "felsen/ad/value.h"

#pragma GCC visibility push(default)
namespace felsen::ad {

class Primitive;

/// One flag per operand or per result.
using Mask = std::vector<bool>;

/// A constant of any C++ type that goes with one use of an operation, such as an axis.
class Attribute {
 public:
  Attribute() = default;
  template <class T>
  static Attribute of(T value) {
    Attribute attribute;
    attribute.value_ = std::make_shared<const std::any>(std::move(value));
    return attribute;
  }

  /// Null unless the attribute is a `T`.
  template <class T>
  const T* find() const {
    return std::any_cast<T>(value_.get());
  }
  template <class T>
  const T& as() const {
    if (const T* value = find<T>()) return *value;
    throw Error("an operation's attribute is not of the type that its rules expect");
  }

 private:
  std::shared_ptr<const std::any> value_;
};

/// One use of a primitive, as its rules receive it.
struct Call {
  const Primitive* primitive;
  Values operands;
  Attribute attribute;

  /// Computes the results, which uses up the operands.
  Values run();
  /// The first result of the same operation on other operands.
  Value with(Values others) const;
};

/// What a kernel works on: concrete operands that passed `infer`, and the types that it returned.
struct Launch {
  const Attribute& attribute;
  std::span<Value> operands;
  std::span<const Type> types;
  std::span<Value> results;

  /// Makes a result, and returns its elements to be filled. `T` is `double` or `std::int64_t`.
  template <class T = double>
  std::span<T> allocate(std::size_t result = 0);
};

/// What a pullback works on. `Value()` stands for zero.
struct Cotangents {
  /// One per result. At least one is defined.
  Values outputs;
  /// The sums so far, one per operand. A sparse pullback updates its entry in place.
  Values inputs;

  void add(std::size_t operand, Value cotangent);
};

struct Recorded {
  Values outputs;
  /// Adds to the cotangents of the active operands. It should hold no more values than it needs.
  std::function<void(Cotangents&)> pullback;
  /// Which outputs depend on the active operands. Empty means every real one.
  Mask connected;
};

/// Values, of which those marked have the batch as an extra leading axis.
struct Batch {
  Values values;
  Mask batched;
};

/// Derivative and batching rules are written in operations, so they compose to any order.
struct Rules {
  std::string name;
  /// The types of the results. Throws `Error` with the cause; the caller adds the name and types.
  std::function<Types(const Attribute&, const Types&)> infer;
  std::function<void(Launch&)> kernel;
  /// Without `jvp` and `vjp`, the results have derivative zero. Give both, or neither.
  std::function<Duals(Call, Values tangents)> jvp;
  std::function<Recorded(Call, const Mask& active)> vjp;
  /// Optional: without it, `vectorized_map` runs the operation row by row.
  std::function<Batch(Call, const Mask& batched, std::int64_t size)> batch;
  /// Optional: operands in which the result is linear. If one of them is an absent derivative, the
  /// kernel is skipped, so that zero times infinity does not spoil a gradient.
  std::vector<int> linear_in;
};

/// `rules`, with those that it lacks taken from `definition`: the same operation, written in other
/// operations. This attaches a fast kernel to a slow formula.
Rules with_definition(Rules rules,
                      const std::function<Values(const Attribute&, Values)>& definition);

/// A registered operation. It must outlive the graphs that use it, so define it at namespace scope.
/// No operation may run before `main`. Names are listed once for the whole process, so give yours a
/// prefix of your own.
class Primitive {
 public:
  /// Throws if the name is taken, or the rules are incomplete.
  explicit Primitive(Rules rules);
  ~Primitive();
  Primitive(const Primitive&) = delete;
  Primitive& operator=(const Primitive&) = delete;

  const Rules& rules() const { return rules_; }

  /// Runs the operation, or records it if a function is being traced.
  Values bind(Values operands, Attribute attribute = {}) const;
  /// `bind`, for an operation with one result.
  Value operator()(Values operands, Attribute attribute = {}) const;

 private:
  Rules rules_;
};

/// Every primitive, in the order of their names.
std::vector<const Primitive*> registered_primitives();

}  // namespace felsen::ad
#pragma GCC visibility pop
