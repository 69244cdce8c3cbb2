#include <algorithm>
#include <cmath>

#include "felsen/ad/ops.h"
#include "felsen/rates.h"
#include "src/ad/ops/derivatives.h"
#include "src/models/catalog.h"
#include "src/models/rates/discrete_gamma.h"
#include "src/support/fail.h"
#include "src/support/limits.h"

namespace felsen {
namespace {

using ad::Value;

extern const ad::Primitive kDiscreteGamma;

/// The derivative of what `call` computes.
Value next_order(const ad::Call& call) {
  GammaBins bins = call.attribute.as<GammaBins>();
  ++bins.order;
  return kDiscreteGamma(call.operands, ad::Attribute::of(bins));
}

const ad::Primitive kDiscreteGamma({
    .name = "discrete_gamma",
    .infer =
        [](const ad::Attribute& attribute, const ad::Types& operands) {
          const auto& bins = attribute.as<GammaBins>();
          ad::require(operands[0] == ad::Type{}, "the shape must be a real scalar");
          ad::require(bins.count > 0, "there must be a category");
          ad::require(bins.order <= kHighestGammaOrder, "derivatives go up to the third order");
          return ad::Types{{ad::DType::kF64, {bins.count}}};
        },
    .kernel =
        [](ad::Launch& launch) {
          const double shape = launch.operands[0].item();
          if (!(shape >= limits::kSmallestShape && shape <= limits::kLargestShape)) {
            fail("shape must be from {} to {}, and is {}", limits::kSmallestShape,
                 limits::kLargestShape, shape);
          }
          std::ranges::copy(discrete_gamma(shape, launch.attribute.as<GammaBins>()),
                            launch.allocate().begin());
        },
    .jvp =
        [](ad::Call call, const ad::Values& tangents) {
          const Value slope = next_order(call);
          return ad::Duals{call.run(), {slope * tangents[0]}};
        },
    .vjp = ad::linear_vjp([](const ad::Call& call) -> ad::LinearMap {
      return [call](Value seed) { return sum(std::move(seed) * next_order(call)); };
    }),
});

}  // namespace

Value gamma_rates(Value shape, int categories) {
  return kDiscreteGamma(ad::values(std::move(shape)),
                        ad::Attribute::of(GammaBins{categories, false}));
}

Value gamma_median_rates(Value shape, int categories) {
  return kDiscreteGamma(ad::values(std::move(shape)),
                        ad::Attribute::of(GammaBins{categories, true}));
}

void add_gamma(Catalog& catalog) {
  const Interval shapes{limits::kSmallestShape, limits::kLargestShape};
  catalog.rate_variation.push_back(
      shape_model("gamma", "the means of the bins of a gamma distribution (Yang 1994)",
                  {"G#", "G#M"}, gamma_rates, shapes));
  catalog.rate_variation.push_back(shape_model("gamma_median", "the medians of those bins",
                                               {"GA#", "G#A"}, gamma_median_rates, shapes));
}

}  // namespace felsen
