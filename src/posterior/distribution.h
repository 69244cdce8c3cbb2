// The distributions that priors and calibrations may have.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "felsen/ad/value.h"
#include "src/posterior/interval.h"

namespace felsen {

struct Distribution {
  enum Kind : std::uint8_t {
    kNormal,
    kLognormal,
    kGamma,
    kExponential,
    kBeta,
    kUniform,
    kDirichlet
  };

  /// As jobs spell them, in the order of `Kind`.
  static const std::vector<std::string>& names();
  static const std::vector<std::string>& keys(Kind kind);

  /// Throws an `InputError` that names the key whose value is not allowed.
  void validate() const;

  /// Of a vector: of its independent entries or, for a Dirichlet, of their shares in their sum.
  ad::Value log_density(const ad::Value& x) const;
  Interval support() const;
  /// A value in the middle of a scalar distribution.
  double typical() const;

  Kind kind;
  /// In the order of `keys`. A Dirichlet has one concentration per entry, or one for all.
  std::vector<double> arguments;
};

}  // namespace felsen
