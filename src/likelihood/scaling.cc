#include "src/likelihood/scaling.h"

#include <algorithm>

#include "src/ad/ops/derivatives.h"
#include "src/support/exponents.h"

namespace felsen {
namespace {

template <class F>
ad::Rules step_function(const char* name, F f) {
  return {
      .name = name,
      .infer = ad::same_types,
      .kernel =
          [f](ad::Launch& launch) {
            std::ranges::transform(launch.operands[0].doubles(), launch.allocate().begin(), f);
          },
      .batch = ad::batch_unchanged,
  };
}

const ad::Primitive kExponents(step_function("binary_exponents", [](double x) -> double {
  return x == 0 ? 0 : binary_exponent(x);
}));

const ad::Primitive kPowers(step_function("powers_of_two", [](double exponent) {
  return power_of_two(static_cast<std::int32_t>(std::min(std::max(-2000.0, exponent), 2000.0)));
}));

}  // namespace

ad::Value binary_exponents(ad::Value x) { return kExponents(ad::values(std::move(x))); }

ad::Value powers_of_two(ad::Value exponents) { return kPowers(ad::values(std::move(exponents))); }

}  // namespace felsen
