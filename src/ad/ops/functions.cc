// Functions of one real number.
#include <cmath>
#include <numbers>

#include "src/ad/ops/derivatives.h"
#include "src/ad/ops/elementwise.h"

namespace felsen::ad {
namespace {

Types infer_real(const Attribute& /*attribute*/, const Types& operands) {
  require(operands[0].dtype == DType::kF64, "the operand must be a number");
  return operands;
}

template <class F>
Rules real_function(const char* name, F f) {
  return {.name = name, .infer = infer_real, .kernel = [f](Launch& launch) {
            map_elements<double, double>(launch, f);
          }};
}

/// `Slope` gives the derivative, from the operand and the result.
template <class F, class Slope>
Rules smooth_function(const char* name, F f, Slope /*slope*/) {
  return elementwise(real_function(name, f),
                     [](std::size_t, const Values& x, const Value& y, Value seed) {
                       return std::move(seed) * Slope()(x[0], y);
                     });
}

using In = const Value&;

const Primitive kExp(
    smooth_function("exp", [](double x) { return std::exp(x); }, [](In, In y) { return y; }));
const Primitive kExpm1(smooth_function(
    "expm1", [](double x) { return std::expm1(x); }, [](In x, In) { return exp(x); }));
const Primitive kLog(
    smooth_function("log", [](double x) { return std::log(x); }, [](In x, In) { return 1.0 / x; }));
const Primitive kLog1p(smooth_function(
    "log1p", [](double x) { return std::log1p(x); }, [](In x, In) { return 1.0 / (1.0 + x); }));
const Primitive kSqrt(smooth_function(
    "sqrt", [](double x) { return std::sqrt(x); }, [](In, In y) { return 0.5 / y; }));
const Primitive kSin(
    smooth_function("sin", [](double x) { return std::sin(x); }, [](In x, In) { return cos(x); }));
const Primitive kCos(
    smooth_function("cos", [](double x) { return std::cos(x); }, [](In x, In) { return -sin(x); }));
const Primitive kTanh(smooth_function(
    "tanh", [](double x) { return std::tanh(x); }, [](In, In y) { return 1.0 - y * y; }));
const Primitive kSigmoid(smooth_function(
    "sigmoid", [](double x) { return 1 / (1 + std::exp(-x)); },
    [](In x, In y) { return y * sigmoid(-x); }));
const Primitive kErf(smooth_function(
    "erf", [](double x) { return std::erf(x); },
    [](In x, In) { return 2 * std::numbers::inv_sqrtpi * exp(-x * x); }));
const Primitive kFloor(elementwise(real_function("floor", [](double x) { return std::floor(x); })));

}  // namespace

Value exp(Value x) { return kExp(values(as_real(std::move(x)))); }
Value expm1(Value x) { return kExpm1(values(as_real(std::move(x)))); }
Value log(Value x) { return kLog(values(as_real(std::move(x)))); }
Value log1p(Value x) { return kLog1p(values(as_real(std::move(x)))); }
Value sqrt(Value x) { return kSqrt(values(as_real(std::move(x)))); }
Value sin(Value x) { return kSin(values(as_real(std::move(x)))); }
Value cos(Value x) { return kCos(values(as_real(std::move(x)))); }
Value tanh(Value x) { return kTanh(values(as_real(std::move(x)))); }
template <class>
Value sigmoid(Value x) {
  return kSigmoid(values(as_real(std::move(x))));
}
template Value sigmoid<>(Value);
template <class>
Value erf(Value x) {
  return kErf(values(as_real(std::move(x))));
}
template Value erf<>(Value);
Value floor(Value x) { return kFloor(values(as_real(std::move(x)))); }

}  // namespace felsen::ad
