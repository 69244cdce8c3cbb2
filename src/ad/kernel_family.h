// Attaches one kernel to an operation, and to its derivatives up to the Hessian-vector product.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "felsen/ad/primitive.h"
#include "src/support/dual_pointer.h"

namespace felsen::ad {

/// One run of the kernel. Lists have an entry per operand, which is null for an integer.
struct KernelPass {
  const Attribute& attribute;
  std::span<const Value> operands;
  bool has_tangents;
  std::vector<DualPointer<const double>> inputs;
  /// Null in a reverse pass, unless that yields the result too.
  DualPointer<double> result;
  /// The cotangent of the result in a reverse pass, else null.
  DualPointer<const double> seed;
  /// In a reverse pass: where to write each cotangent, or null if it is not wanted.
  std::vector<DualPointer<double>> cotangents;
};

/// Four primitives: NAME, NAME_jvp, NAME_vjp and NAME_vjp_jvp. Each takes the primal operands and
/// shares no residuals, so every other transform can be taken from the definition.
class KernelFamily {
 public:
  struct Operation {
    std::string name;
    std::function<Type(const Attribute&, const Types&)> infer;
    /// The same operation, written in others.
    std::function<Value(const Attribute&, Values)> definition;
    std::function<void(const KernelPass&)> kernel;
    bool vjp_yields_result = false;
  };

  explicit KernelFamily(Operation operation);

  Value operator()(Values operands, const Attribute& attribute = {}) const;
  /// A cotangent for each operand, `Value()` unless wanted, then the result if that is yielded.
  Values vjp(Values operands, Value seed, const Mask& wanted, const Attribute& attribute) const;

 private:
  Rules make_rules(bool is_reverse, bool has_tangents) const;
  Values define(bool is_reverse, const Attribute& attribute, Values operands) const;
  void launch(bool is_reverse, bool has_tangents, Launch& launch) const;

  Operation operation_;
  Primitive value_;
  Primitive jvp_;
  Primitive vjp_;
  Primitive vjp_jvp_;
};

}  // namespace felsen::ad
