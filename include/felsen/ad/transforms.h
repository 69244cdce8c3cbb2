// Derivatives of functions. Each works inside every other, traced or not.
// They are taken in every argument; an integer or boolean has the derivative `Value()`.
#pragma once

#include <functional>
#include <vector>

#include "felsen/ad/value.h"

#pragma GCC visibility push(default)
namespace felsen::ad {

/// A function with one real scalar result.
using ScalarFunction = std::function<Value(Values)>;

/// A function that returns the gradient of `f` in each argument.
Callable grad(ScalarFunction f);
/// A function that returns the value of `f`, then its gradient in each argument.
Callable value_and_grad(ScalarFunction f);

struct VjpResult {
  Values outputs;
  /// From a cotangent per output (`Value()` is zero) to one per argument. It may be called again.
  Callable pullback;
};
VjpResult vjp(const Callable& f, Values arguments);

/// Values with one tangent each.
struct Duals {
  Values primals;
  Values tangents;
};
/// The outputs of `f`, and their derivatives along `tangents`, where `Value()` is zero.
Duals jvp(const Callable& f, Values arguments, Values tangents);

/// The Hessian of `f` times `direction`, by forward over reverse mode.
Values hvp(const ScalarFunction& f, Values arguments, Values direction);

/// Block `[i][j]` is the derivative of output `i` in argument `j`, with the axes of both in turn.
std::vector<Values> jacobian(const Callable& f, const Values& arguments);
/// Block `[i][j]` is the second derivative in arguments `i` and `j`.
std::vector<Values> hessian(const ScalarFunction& f, const Values& arguments);

}  // namespace felsen::ad
#pragma GCC visibility pop
