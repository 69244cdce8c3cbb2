// Estimating lengths, dates and models by their maximum. docs/inference.md tells how.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "felsen/branch_support.h"
#include "felsen/posterior.h"
#include "felsen/progress.h"

#pragma GCC visibility push(default)
namespace felsen {

struct FitOptions {
  /// By default they are computed if at most 500 entries are free, each counted once for each class
  /// of a mixture.
  std::optional<bool> standard_errors;
  /// As in `MaximizeOptions`.
  double tolerance = 1e-4;
  std::size_t most_iterations = 50'000;
  /// What to compute at the estimates. Whether that is within the limits is checked first.
  Request request;
  bool prior_gradient = false;
  /// Asks for `test_branches`, with this seed. It does not go with a clock.
  bool support = false;
  std::uint64_t seed = 0;
};

/// Lower is better. A codon is one site.
struct Criteria {
  /// Those that the likelihood can tell apart, with frequencies that were counted.
  int free_parameters = 0;
  double aic = 0;
  /// NaN unless the sites outnumber those by two.
  double aicc = 0;
  double bic = 0;
};

struct Fit {
  /// Its values are the estimates. What had to be held is marked as fixed.
  Posterior posterior;
  Parameters parameters;
  /// With the estimated lengths or, under a clock, durations.
  Tree tree;
  double log_likelihood;
  std::optional<double> log_prior;
  std::optional<double> root_date;

  bool converged;
  std::size_t iterations;
  /// For each free parameter. One that does not exist is NaN, and a note says why.
  std::optional<Parameters> standard_errors;
  std::vector<std::string> notes;
  /// If the tips differ in age.
  std::optional<RootToTip> root_to_tip;
  /// The answer to the options' request, unless that was cancelled.
  std::optional<PosteriorEvaluation> evaluation;
  Criteria criteria;
  /// If it has any measure, so have the labels of `tree`.
  BranchSupport support;
};

/// The maximum of the likelihood or, with priors, the mode of the posterior. The tree needs no
/// lengths. Throws `InputError`.
Fit fit(const Likelihood& likelihood, const Tree& tree, const PosteriorOptions& model = {},
        const FitOptions& options = {}, const Monitor& monitor = {});

/// One partition's likelihood to second order in the lengths of the unrooted tree.
struct Expansion {
  /// With the lengths that are best for this partition alone, at the fitted model. The branches are
  /// in the order that MCMCTree takes.
  Tree tree;
  std::vector<double> gradient;
  /// By rows.
  std::vector<double> score_products;
};

/// Throws `InputError` unless the tree is rooted and binary, with three tips or more. If it is
/// cancelled, there are none.
std::vector<Expansion> expand_partitions(const Fit& fitted, const Monitor& monitor = {});

}  // namespace felsen
#pragma GCC visibility pop
