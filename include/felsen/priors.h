// Priors, clocks and tree priors. docs/inference.md and docs/dating.md give their formulas.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "felsen/ad/value.h"
#include "felsen/interval.h"

#pragma GCC visibility push(default)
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

  /// In the order of `Kind`.
  static const std::vector<std::string>& names();
  /// The names of its arguments, such as `loc` and `scale`.
  static const std::vector<std::string>& keys(Kind kind);

  /// Throws an `InputError` that names the argument that is not allowed. So do the others.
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

/// A prior on the height of the tips' latest common ancestor.
struct Calibration {
  std::vector<std::string> tips;
  Distribution distribution;
};

/// With a clock the tree's lengths are times, and `heights` take the place of `branch_lengths`.
struct Clock {
  /// `strict` or `relaxed`.
  std::string model = "strict";
  /// Decimal years, by tip name. Without any, the tips' ages come from the tree's lengths.
  std::map<std::string, double> dates;
};

struct TreePrior {
  /// `coalescent`, `exponential_coalescent`, `skygrid`, `skyglide`, `yule` or `birth_death`.
  std::string model = "coalescent";
  /// The numbers that are not estimated, such as the skygrid's `cutoff`.
  std::map<std::string, double> constants;
};

/// What an analysis assumes beyond the substitution models. Parameters go by their names, and in
/// `priors` and `fixed` so do single entries, such as `rates[5]`.
struct PosteriorOptions {
  std::optional<Clock> clock;
  /// This and the calibrations need a clock.
  std::optional<TreePrior> tree_prior;
  /// They replace the defaults, and what the tree and the models say.
  std::map<std::string, std::vector<double>> values;
  std::vector<std::pair<std::string, Distribution>> priors;
  std::vector<Calibration> calibrations;
  std::vector<std::string> fixed;
};

}  // namespace felsen
#pragma GCC visibility pop
