// What derivative rules share: zeros, sums, and the rules of linear operations.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "felsen/ad/ops.h"
#include "felsen/ad/primitive.h"

namespace felsen::ad {

extern const Primitive kIdentity;

/// Zeros in constant time, which kernels recognise as an absent derivative.
Value zero_derivative(DType dtype, const Extents& extents);
Value zero_derivative(const Value& like);
/// Some value of this type, in constant time. Unknown extents are zero.
Value placeholder(const Type& type);

/// Makes zero derivatives for some values, without keeping those values alive.
class Zeros {
 public:
  Zeros(const Values& like, const Mask& wanted);

  /// The derivatives of the wanted values alone, with zeros for those that are `Value()`.
  Values fill(Values derivatives) const;

 private:
  struct Blank {
    std::size_t position;
    DType dtype;
    Extents extents;
  };
  std::vector<Blank> blanks_;
};

/// Adds to a tensor or a stack. Either may be `Value()`.
void accumulate(Value& total, Value term);

/// Throws unless each derivative is `Value()` or has the type of its real value.
void require_derivatives(const char* user, const Values& xs, const Values& derivatives);

/// For an operation with one result that is linear in its first operand, and constant in the rest.
Duals linear_jvp(Call call, Values tangents);
using LinearMap = std::function<Value(Value)>;
std::function<Recorded(Call, const Mask&)> linear_vjp(LinearMap (*transpose_of)(const Call&));

/// The batching rule of an operation that treats all elements of its one operand alike.
Batch batch_unchanged(Call call, const Mask& batched, std::int64_t size);
Types same_types(const Attribute& attribute, const Types& operands);

/// For `infer`: throws the cause unless the condition holds.
inline void require(bool condition, const char* cause) {
  if (!condition) throw Error(cause);
}

}  // namespace felsen::ad
