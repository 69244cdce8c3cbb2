#include "src/models/rates/discrete_gamma.h"

#include <boost/math/differentiation/autodiff.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>

#include "src/models/log_gamma.h"

// Quantiles x are held as u = log x, since small shapes take them below the range of a double.
// `Real` is a double, or a Taylor series in the shape.

namespace felsen {
namespace {

using std::exp;
using std::log;

/// The regularised incomplete gamma function is `exp(log_head) * (1 + tail)`.
template <class Real>
struct IncompleteGamma {
  IncompleteGamma(const Real& shape, const Real& log_factorial, const Real& u) : tail(0) {
    const Real x = exp(u);
    log_head = shape * u - x - log_factorial;
    Real term(1);
    for (int n = 1; static_cast<double>(term) > 1e-20 * static_cast<double>(tail); ++n) {
      term *= x / (shape + n);
      tail += term;
    }
  }

  Real log_head;
  Real tail;
};

/// Each step of Newton's method doubles the number of exact orders.
template <class Real>
Real log_quantile(const Real& shape, const Real& log_factorial, double probability, int steps) {
  const auto a = static_cast<double>(shape);
  const double if_tiny = (log(probability) + static_cast<double>(log_factorial)) / a;
  Real u(if_tiny < -50 ? if_tiny : log(boost::math::gamma_p_inv(a, probability, InDoubles())));
  for (int step = 0; step < steps; ++step) {
    const IncompleteGamma<Real> p(shape, log_factorial, u);
    u -= (p.log_head + log(1 + p.tail) - log(probability)) * (1 + p.tail) / shape;
  }
  return u;
}

/// The mean below a quantile is the incomplete gamma function of the next shape, which lacks the
/// first term of the series.
template <class Real>
std::vector<Real> bin_means(const Real& shape, const Real& log_factorial, int count, int steps) {
  std::vector<Real> rates;
  Real below(0);
  for (int i = 1; i <= count; ++i) {
    Real up_to(1);
    if (i < count) {
      const double probability = static_cast<double>(i) / count;
      const Real u = log_quantile(shape, log_factorial, probability, steps);
      const Real tail = IncompleteGamma<Real>(shape, log_factorial, u).tail;
      up_to = probability * tail / (1 + tail);
    }
    rates.push_back((up_to - below) * count);
    below = up_to;
  }
  return rates;
}

template <class Real>
std::vector<Real> bin_medians(const Real& shape, const Real& log_factorial, int count, int steps) {
  std::vector<Real> rates;
  rates.reserve(count);
  for (int i = 0; i < count; ++i) {
    rates.push_back(log_quantile(shape, log_factorial, (i + 0.5) / count, steps));
  }
  const Real largest = rates.back();
  Real total(0);
  for (Real& rate : rates) total += rate = exp(rate - largest);
  for (Real& rate : rates) rate *= count / total;
  return rates;
}

template <class Real>
std::vector<Real> rates_of(const Real& shape, const Real& log_factorial, const GammaBins& bins) {
  const int steps = bins.order < 2 ? bins.order : 2;
  return (bins.uses_medians ? bin_medians<Real> : bin_means<Real>)(shape, log_factorial, bins.count,
                                                                   steps);
}

}  // namespace

std::vector<double> discrete_gamma(double shape, const GammaBins& bins) {
  if (bins.order == 0) return rates_of(shape, log_gamma(shape + 1), bins);
  const auto variable = boost::math::differentiation::make_fvar<double, kHighestGammaOrder>(shape);
  std::vector<double> derivatives;
  for (const auto& rate : rates_of(variable, log_gamma(variable + 1), bins)) {
    derivatives.push_back(rate.derivative(bins.order));
  }
  return derivatives;
}

}  // namespace felsen
