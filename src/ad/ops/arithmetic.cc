#include <cmath>
#include <functional>

#include "src/ad/ops/derivatives.h"
#include "src/ad/ops/elementwise.h"

namespace felsen::ad {
namespace {

Types infer_numbers(const Attribute& /*attribute*/, const Types& operands) {
  const DType dtype = operands[0].dtype;
  require(operands.back().dtype == dtype && (dtype == DType::kF64 || dtype == DType::kI64),
          "the operands must be numbers");
  return {{dtype, broadcast_shapes(operands)}};
}

/// Integers are taken as unsigned, so that they wrap around.
template <class F>
void zip_numbers(Launch& launch, F f) {
  if (launch.types[0].dtype == DType::kF64) {
    zip_elements<double, double>(launch, f);
  } else {
    zip_elements<std::uint64_t, std::uint64_t>(launch, f);
  }
}

/// Hands on operand `kept` if the other is an absent derivative, which makes those sums free.
bool skips_zero(Launch& launch, std::size_t kept) {
  if (!is_absent(launch.operands[1 - kept]) || launch.operands[kept].type() != launch.types[0]) {
    return false;
  }
  launch.results[0] = std::move(launch.operands[kept]);
  return true;
}

/// The same for a factor of one, which is how every gradient starts.
bool skips_one(Launch& launch, std::size_t kept) {
  const Value& factor = launch.operands[1 - kept];
  if (factor.type() != Type{DType::kF64, {}} || *elements<double>(factor) != 1) return false;
  launch.results[0] = std::move(launch.operands[kept]);
  return true;
}

const Primitive kAdd(elementwise({.name = "add",
                                  .infer = infer_numbers,
                                  .kernel =
                                      [](Launch& launch) {
                                        if (!skips_zero(launch, 0) && !skips_zero(launch, 1)) {
                                          zip_numbers(launch, std::plus());
                                        }
                                      }},
                                 [](std::size_t, const Values&, const Value&, Value seed) {
                                   return seed;
                                 }));

const Primitive kSubtract(elementwise({.name = "subtract",
                                       .infer = infer_numbers,
                                       .kernel =
                                           [](Launch& launch) {
                                             if (!skips_zero(launch, 0)) {
                                               zip_numbers(launch, std::minus());
                                             }
                                           }},
                                      [](std::size_t i, const Values&, const Value&, Value seed) {
                                        return i == 0 ? std::move(seed) : -std::move(seed);
                                      }));

const Primitive kMultiply(elementwise({.name = "multiply",
                                       .infer = infer_numbers,
                                       .kernel =
                                           [](Launch& launch) {
                                             if (!skips_one(launch, 0) && !skips_one(launch, 1)) {
                                               zip_numbers(launch, std::multiplies());
                                             }
                                           },
                                       .linear_in = {0, 1}},
                                      [](std::size_t i, const Values& x, const Value&, Value seed) {
                                        return std::move(seed) * x[1 - i];
                                      }));

const Primitive kDivide(elementwise(
    {.name = "divide",
     .infer = infer_numbers,
     .kernel = [](Launch& launch) { zip_elements<double, double>(launch, std::divides()); },
     .linear_in = {0}},
    [](std::size_t i, const Values& x, const Value& y, Value seed) {
      return i == 0 ? std::move(seed) / x[1] : -(std::move(seed) / x[1] * y);
    }));

const Primitive kNegate(elementwise({.name = "negate",
                                     .infer = infer_numbers,
                                     .kernel =
                                         [](Launch& launch) {
                                           if (launch.types[0].dtype == DType::kF64) {
                                             map_elements<double, double>(launch, std::negate());
                                           } else {
                                             map_elements<std::uint64_t, std::uint64_t>(
                                                 launch, std::negate());
                                           }
                                         },
                                     .linear_in = {0}},
                                    [](std::size_t, const Values&, const Value&, Value seed) {
                                      return -std::move(seed);
                                    }));

// The two `where`s keep the derivatives of polynomials finite at zero.
const Primitive kPow(elementwise(
    {.name = "pow",
     .infer = infer_numbers,
     .kernel =
         [](Launch& launch) {
           zip_elements<double, double>(launch, [](double a, double b) { return std::pow(a, b); });
         }},
    [](std::size_t i, const Values& x, const Value& y, Value seed) {
      if (i == 1) return std::move(seed) * y * log(where(equal(x[0], 0.0), 1.0, x[0]));
      const Value is_origin = logical_and(equal(x[0], 0.0), equal(x[1], 0.0));
      return std::move(seed) * x[1] * pow(x[0], where(is_origin, 0.0, x[1] - 1.0));
    }));

}  // namespace

Value operator+(Value a, Value b) { return kAdd(promoted(std::move(a), std::move(b))); }
Value operator-(Value a, Value b) { return kSubtract(promoted(std::move(a), std::move(b))); }
Value operator*(Value a, Value b) { return kMultiply(promoted(std::move(a), std::move(b))); }
Value operator-(Value x) { return kNegate(values(std::move(x))); }

Value operator/(Value a, Value b) {
  return kDivide(values(as_real(std::move(a)), as_real(std::move(b))));
}

Value pow(Value base, Value exponent) {
  return kPow(values(as_real(std::move(base)), as_real(std::move(exponent))));
}

}  // namespace felsen::ad
