// The distributions that priors and calibrations may have.
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include "felsen/ad/ops.h"
#include "src/models/declaration.h"
#include "src/models/log_gamma.h"
#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

using ad::Value;

/// The logarithm of a power, which is zero also for 0 to the power 0.
Value log_power(const Value& base, double exponent) {
  return exponent == 0 ? 0.0 * base : exponent * log(base);
}

Value normal(const Value& x, double mean, double sd) {
  const Value z = (x - mean) / sd;
  return -0.5 * z * z - (std::log(sd) + std::log(2 * std::numbers::pi) / 2);
}

Value dirichlet(const Value& x, std::vector<double> concentrations) {
  if (concentrations.size() != 1 && std::ssize(concentrations) != x.shape()[0]) {
    fail("{} entries have {} concentrations", x.shape()[0], concentrations.size());
  }
  concentrations.resize(x.shape()[0], concentrations[0]);
  double constant = log_gamma(std::reduce(concentrations.begin(), concentrations.end()));
  for (const double concentration : concentrations) constant -= log_gamma(concentration);
  const Value exponents = ad::tensor(concentrations) - 1.0;
  return sum(exponents * log(where(equal(exponents, 0.0), 1.0, x / sum(x)))) + constant;
}

Value within_support(Distribution::Kind kind, double a, double b, const Value& x) {
  switch (kind) {
    case Distribution::kNormal:
      return normal(x, a, b);
    case Distribution::kLognormal:
      return normal(log(x), a, b) - log(x);
    case Distribution::kGamma:
      return log_power(x, a - 1) - b * x + (a * std::log(b) - log_gamma(a));
    case Distribution::kExponential:
      return std::log(a) - a * x;
    case Distribution::kBeta:
      return log_power(x, a - 1) + log_power(1.0 - x, b - 1) +
             (log_gamma(a + b) - log_gamma(a) - log_gamma(b));
    default:
      return 0.0 * x - std::log(b - a);
  }
}

}  // namespace

const std::vector<std::string>& Distribution::names() {
  static const std::vector<std::string> kNames = {"normal", "lognormal", "gamma",    "exponential",
                                                  "beta",   "uniform",   "dirichlet"};
  return kNames;
}

const std::vector<std::string>& Distribution::keys(Kind kind) {
  static const std::array<std::vector<std::string>, 7> kKeys = {{{"loc", "scale"},
                                                                 {"loc", "scale"},
                                                                 {"concentration", "rate"},
                                                                 {"rate"},
                                                                 {"alpha", "beta"},
                                                                 {"low", "high"},
                                                                 {"concentration"}}};
  return kKeys.at(kind);
}

void Distribution::validate() const {
  if (arguments.empty()) fail("{} is an empty list", keys(kind)[0]);
  if (kind != kDirichlet && arguments.size() != keys(kind).size()) {
    fail("{} takes {}, and has {} arguments", names()[kind], join(keys(kind), " and "),
         arguments.size());
  }
  if (kind == kUniform) {
    if (arguments[0] < arguments[1]) return;
    fail("low must be below high, and they are {} and {}", arguments[0], arguments[1]);
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string& key = keys(kind)[kind == kDirichlet ? 0 : i];
    if (key != "loc" && !(arguments[i] > 0 && arguments[i] < 1e300)) {
      fail("{} must be above 0 and finite, and is {}", key, arguments[i]);
    }
  }
}

Value Distribution::log_density(const Value& x) const {
  validate();
  if (kind == kDirichlet) return dirichlet(x, arguments);
  const auto [low, high] = support();
  return sum(where(logical_and(x >= low, x <= high),
                   within_support(kind, arguments.front(), arguments.back(), x), -kInfinity));
}

Interval Distribution::support() const {
  validate();
  if (kind == kNormal) return {};
  if (kind == kUniform) return {arguments[0], arguments[1]};
  return {0, kind == kBeta ? 1 : kInfinity};
}

double Distribution::typical() const {
  validate();
  const double a = arguments.front();
  const double b = arguments.back();
  switch (kind) {
    case kNormal:
      return a;
    case kLognormal:
      return std::exp(a);
    case kGamma:
      return a / b;
    case kExponential:
      return 1 / a;
    case kBeta:
      return a / (a + b);
    default:
      return (a + b) / 2;
  }
}

}  // namespace felsen
