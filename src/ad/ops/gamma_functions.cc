// The logarithm of the gamma function, and its derivatives.
#include <boost/math/special_functions/gamma.hpp>
#include <boost/math/special_functions/polygamma.hpp>
#include <limits>

#include "src/ad/ops/derivatives.h"
#include "src/ad/ops/elementwise.h"

namespace felsen::ad {
namespace {

namespace policies = boost::math::policies;
using Quiet = policies::policy<
    policies::promote_double<false>, policies::domain_error<policies::ignore_error>,
    policies::pole_error<policies::ignore_error>, policies::overflow_error<policies::ignore_error>,
    policies::evaluation_error<policies::ignore_error>>;

double derivative_of_lgamma(std::int64_t order, double x) {
  if (std::isnan(x)) return x;
  if (std::isinf(x) || (x <= 0 && x == std::floor(x))) {
    return order == 0 ? std::numeric_limits<double>::infinity() : std::nan("");
  }
  // Unlike `std::lgamma`, Boost's sets no global sign.
  return order == 0 ? boost::math::lgamma(x, Quiet())
                    : boost::math::polygamma(static_cast<int>(order) - 1, x, Quiet());
}

extern const Primitive kLgamma;

/// The operands are the order of the derivative, as a real, and the argument.
const Primitive kLgamma(
    elementwise({.name = "lgamma",
                 .infer =
                     [](const Attribute&, const Types& operands) {
                       require(operands[1].dtype == DType::kF64, "the operand must be a number");
                       return Types{{DType::kF64, broadcast_shapes(operands)}};
                     },
                 .kernel =
                     [](Launch& launch) {
                       zip_elements<double, double>(launch, [](double order, double x) {
                         return derivative_of_lgamma(static_cast<std::int64_t>(order), x);
                       });
                     }},
                [](std::size_t, const Values& x, const Value&, Value seed) {
                  return std::move(seed) * kLgamma({x[0] + 1.0, x[1]});
                }));

}  // namespace

template <class>
Value lgamma(Value x) {
  return kLgamma(values(0.0, as_real(std::move(x))));
}
template Value lgamma<>(Value);

}  // namespace felsen::ad
