// Attaches one kernel to an operation, and to its derivatives up to the Hessian-vector product.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "felsen/ad/primitive.h"
#include "src/kernels/planes.h"

namespace felsen {

/// One run of the kernel. Lists have an entry per operand, which is null for an integer.
struct KernelPass {
  const ad::Attribute& attribute;
  std::span<const ad::Value> operands;
  bool has_tangents;
  std::vector<kernels::In> inputs;
  /// Null in a reverse pass, unless that yields the result too.
  kernels::Out result;
  /// The cotangent of the result in a reverse pass, else null, as are `cotangents`.
  kernels::In seed;
  std::vector<kernels::Out> cotangents;
  /// The other cotangents need not be written.
  ad::Mask wanted;
};

/// Four primitives: NAME, NAME_jvp, NAME_vjp and NAME_vjp_jvp. Each takes the primal operands and
/// shares no residuals, so every other transform can be taken from the definition.
class KernelFamily {
 public:
  struct Operation {
    std::string name;
    std::function<ad::Type(const ad::Attribute&, const ad::Types&)> infer;
    /// The same operation, written in others.
    std::function<ad::Value(const ad::Attribute&, ad::Values)> definition;
    std::function<void(const KernelPass&)> kernel;
    bool vjp_yields_result = false;
  };

  explicit KernelFamily(Operation operation);

  ad::Value operator()(ad::Values operands, const ad::Attribute& attribute = {}) const;
  /// A cotangent for each operand, `Value()` unless wanted, then the result if that is yielded.
  ad::Values vjp(ad::Values operands, ad::Value seed, const ad::Mask& wanted,
                 const ad::Attribute& attribute) const;

 private:
  ad::Rules make_rules(bool is_reverse, bool has_tangents) const;
  ad::Values define(bool is_reverse, const ad::Attribute& attribute, ad::Values operands) const;
  void launch(bool is_reverse, bool has_tangents, ad::Launch& launch) const;

  Operation operation_;
  ad::Primitive value_;
  ad::Primitive jvp_;
  ad::Primitive vjp_;
  ad::Primitive vjp_jvp_;
};

}  // namespace felsen
