#include "src/likelihood/scaling.h"

#include <algorithm>
#include <bit>

#include "src/ad/ops/derivatives.h"
#include "src/ad/ops/elementwise.h"
#include "src/support/exponents.h"

namespace felsen {
namespace {

template <class F>
ad::Rules step_function(const char* name, F f) {
  return {
      .name = name,
      .infer = ad::same_types,
      .kernel = [f](ad::Launch& launch) { ad::map_elements<double, double>(launch, f); },
      .batch = ad::batch_unchanged,
  };
}

const ad::Primitive kExponents(step_function("binary_exponents", [](double x) -> double {
  return x == 0 ? 0 : binary_exponent(x);
}));

const ad::Primitive kPowers(step_function("powers_of_two", [](double exponent) {
  // Adding 2^52 leaves the biased exponent in the lowest bits, with no conversion or branch.
  const double biased = std::min(std::max(-1023.0, exponent), 1023.0) + (1023 + 0x1p52);
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(biased) << 52U);
}));

}  // namespace

ad::Value binary_exponents(ad::Value x) { return kExponents(ad::values(std::move(x))); }

ad::Value powers_of_two(ad::Value exponents) { return kPowers(ad::values(std::move(exponents))); }

}  // namespace felsen
