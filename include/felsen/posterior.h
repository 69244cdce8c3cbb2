// One tree's whole model: the likelihood, the clock and the priors.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "felsen/likelihood.h"
#include "felsen/priors.h"

#pragma GCC visibility push(default)
namespace felsen {

/// Derivatives are those of the log-likelihood, in the posterior's parameters.
struct PosteriorEvaluation : Evaluation {
  /// If there are priors, or their gradient was asked for.
  std::optional<double> log_prior;
  std::optional<Parameters> prior_gradient;
};

/// The regression of each tip's distance from the root on its date.
struct RootToTip {
  /// Whether the slope is more than two standard errors above zero.
  bool has_signal() const;

  /// For each tip: its date or else minus its age, and its distance in substitutions.
  std::vector<double> times;
  std::vector<double> distances;
  double slope = 0;
  /// The distance at the time zero.
  double intercept = 0;
  double correlation = 0;
};

class [[gnu::visibility("hidden")]] JointModel;

/// Its parameters are `branch_lengths` or `heights`, then those of the clock, of the tree prior and
/// of the models. Copies share everything, and may be used on several threads at once.
class Posterior {
 public:
  /// `warn` hears of default values. Throws `InputError` for options that do not suit the tree or
  /// each other.
  Posterior(const Likelihood& likelihood, const Tree& tree, const PosteriorOptions& options = {},
            const Warn& warn = {});

  const Likelihood& likelihood() const;
  const Tree& tree() const;
  const Parameters& parameters() const;
  /// The name of its model, if it has one.
  std::optional<std::string> tree_prior() const;
  /// Those of the tree prior, with their defaults.
  std::map<std::string, double> constants() const;

  /// The same with other values, which have the form of `parameters`. Throws `InputError` unless
  /// they do.
  Posterior at(const Parameters& values) const;

  /// At `parameters`. Throws `InputError` for a value that is not allowed, or if the data or a
  /// prior have probability zero. `warn` hears if the tree's lengths disagree with the dates.
  PosteriorEvaluation evaluate(const Request& request = {}, bool wants_prior_gradient = false,
                               const Warn& warn = {}) const;

  /// In the differentiation framework, from one vector per parameter. Throws `ad::Error` if their
  /// shapes are not those of `parameters`.
  ad::Value log_likelihood(const ad::Values& values) const;
  ad::Value log_prior(const ad::Values& values) const;

  /// With the lengths or, under a clock, the durations that these values give.
  Tree tree_at(const Parameters& values) const;
  /// If the tips have dates.
  std::optional<double> root_date(const Parameters& values) const;

 private:
  friend class JointModel;
  explicit Posterior(std::shared_ptr<const JointModel> model) : model_(std::move(model)) {}

  std::shared_ptr<const JointModel> model_;
};

}  // namespace felsen
#pragma GCC visibility pop
