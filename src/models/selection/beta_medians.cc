// Quantiles of the beta distribution, with their first two derivatives in its shapes.
//
// Each is found as the logarithm of its distance from the nearer end, since a U-shaped distribution
// puts most within rounding of 0 or 1. `Real` is a double, or a Taylor series along one direction.

#include <boost/math/differentiation/autodiff.hpp>
#include <boost/math/special_functions/beta.hpp>

#include "felsen/ad.h"
#include "felsen/rates.h"
#include "src/ad/ops/derivatives.h"
#include "src/models/log_gamma.h"
#include "src/support/fail.h"
#include "src/support/limits.h"

namespace felsen {
namespace {

using ad::Value;
using std::exp;
using std::log;

/// The logarithm of a quantile that is at most one half.
double log_quantile(double p, double q, double probability) {
  const double log_beta = log_gamma(p) + log_gamma(q) - log_gamma(p + q);
  const double if_tiny = (log(probability * p) + log_beta) / p;
  return if_tiny < -60 ? if_tiny : log(boost::math::ibeta_inv(p, q, probability, InDoubles()));
}

/// One step of Newton's method on the logarithm of the distribution function, which is
/// `x^p (1 - x)^q / (p B(p, q))` times a series. It doubles the number of exact orders.
template <class Real>
Real improved(const Real& u, const Real& p, const Real& q, double probability) {
  const Real x = exp(u);
  Real series(1);
  Real term(1);
  for (int n = 0; static_cast<double>(term) > 1e-19 * static_cast<double>(series); ++n) {
    term *= x * (p + q + n) / (p + 1 + n);
    series += term;
  }
  const Real excess = p * u + q * log(1 - x) + log(series / probability) + log_gamma(p + q) -
                      log_gamma(p + 1) - log_gamma(q);
  return u - excess * series * (1 - x) / p;
}

class Quantile {
 public:
  Quantile(double p, double q, double probability)
      : is_mirrored_(probability > boost::math::ibeta(p, q, 0.5, InDoubles())),
        p_(is_mirrored_ ? q : p),
        q_(is_mirrored_ ? p : q),
        probability_(is_mirrored_ ? 1 - probability : probability),
        u_(log_quantile(p_, q_, probability_)) {}

  double value() const { return is_mirrored_ ? -std::expm1(u_) : exp(u_); }

  /// Along this direction in the shapes.
  template <std::size_t kOrder>
  double derivative(double in_p, double in_q) const {
    if (is_mirrored_) std::swap(in_p, in_q);
    const auto step = boost::math::differentiation::make_fvar<double, kOrder>(0);
    auto u = u_ + 0 * step;
    for (std::size_t i = 0; i < kOrder; ++i)
      u = improved(u, p_ + in_p * step, q_ + in_q * step, probability_);
    return (is_mirrored_ ? -1 : 1) * exp(u).derivative(kOrder);
  }

 private:
  bool is_mirrored_;
  double p_;
  double q_;
  double probability_;
  double u_;
};

struct Bins {
  int count;
  /// The result has that many more axes, each for the two shapes.
  int order = 0;
};

void kernel(ad::Launch& launch) {
  const auto [count, order] = launch.attribute.as<Bins>();
  const std::span<const double> shapes = launch.operands[0].doubles();
  for (const double shape : shapes) {
    if (shape >= limits::kSmallestBetaShape && shape <= limits::kLargestBetaShape) continue;
    fail("beta must be from {} to {}, and has {}", limits::kSmallestBetaShape,
         limits::kLargestBetaShape, shape);
  }
  const double p = shapes[0];
  const double q = shapes[1];
  double* next = launch.allocate().data();
  for (int bin = 0; bin < count; ++bin) {
    const Quantile x(p, q, (bin + 0.5) / count);
    if (order == 0) *next++ = x.value();
    if (order == 1)
      next = std::ranges::copy(std::array{x.derivative<1>(1, 0), x.derivative<1>(0, 1)}, next).out;
    if (order < 2) continue;
    // Steps in proportion to the shapes keep the three terms of one size.
    const double in_p = x.derivative<2>(1, 0);
    const double in_q = x.derivative<2>(0, 1);
    const double mixed = (x.derivative<2>(p, q) - p * p * in_p - q * q * in_q) / (2 * p * q);
    next = std::ranges::copy(std::array{in_p, mixed, mixed, in_q}, next).out;
  }
}

extern const ad::Primitive kBetaMedians;

Value next_order(const ad::Call& call) {
  Bins bins = call.attribute.as<Bins>();
  ++bins.order;
  return kBetaMedians(call.operands, ad::Attribute::of(bins));
}

const ad::Primitive kBetaMedians({
    .name = "beta_medians",
    .infer =
        [](const ad::Attribute& attribute, const ad::Types& operands) {
          const auto [count, order] = attribute.as<Bins>();
          ad::require(operands[0] == ad::Type{ad::DType::kF64, {2}},
                      "the shapes must be two reals");
          ad::require(count > 0, "there must be a bin");
          ad::require(order <= 2, "derivatives go up to the second order");
          return ad::Types{{ad::DType::kF64, ad::Shape{count, 2, 2}.slice(0, 1 + order)}};
        },
    .kernel = kernel,
    .jvp =
        [](ad::Call call, const ad::Values& tangents) {
          const Value slopes = next_order(call);
          return ad::Duals{call.run(), {sum(slopes * tangents[0], -1)}};
        },
    .vjp = ad::linear_vjp([](const ad::Call& call) -> ad::LinearMap {
      return [call](Value seed) {
        return sum_to(expand_dims(std::move(seed), -1) * next_order(call), {2});
      };
    }),
});

}  // namespace

Value beta_medians(Value shapes, int bins) {
  return kBetaMedians(ad::values(std::move(shapes)), ad::Attribute::of(Bins{bins}));
}

}  // namespace felsen
