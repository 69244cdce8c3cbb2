// The likelihood of trees under named models, with its derivatives.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "felsen/ad/value.h"
#include "felsen/alignment.h"
#include "felsen/model.h"
#include "felsen/parameters.h"
#include "felsen/pruning.h"
#include "felsen/tree.h"

namespace felsen {

/// Sites with a model of their own. Branch lengths are shared.
struct Partition {
  /// Its parameters are named `NAME.kappa`, and it has one more, `NAME.relative_rate`.
  /// A partition without a name has plain names, and must be the only one.
  std::string name;
  SitePatterns patterns;
  Model model;
  double relative_rate = 1;
};

/// What to compute besides the log-likelihood.
struct Request {
  bool gradient = false;
  /// Asks for the Hessian times this direction, in which a parameter left out is zero.
  std::optional<Parameters> direction;
  bool hessian = false;
  bool score_products = false;
  bool site_log_likelihoods = false;
  bool site_rates = false;
  bool ancestral_states = false;
};

/// A symmetric matrix, by rows, over the entries of the parameters that are not fixed.
struct LabelledMatrix {
  std::vector<std::string> labels;
  std::vector<double> entries;
};

struct SiteResults {
  std::vector<double> log_likelihoods;
  /// Posterior means, without the partition's `relative_rate`.
  std::vector<double> rates;
  /// Marginal posteriors, row-major as `[internal node in post-order][site][state]`.
  std::vector<double> ancestral_states;
};

/// What was not requested is empty.
struct Evaluation {
  /// Minus infinity if the data have probability zero, or the values give no process at all. The
  /// derivatives then mean nothing.
  double log_likelihood = 0;
  /// For each free parameter. A fixed entry of one has derivative zero.
  Parameters gradient;
  Parameters hvp;
  LabelledMatrix hessian;
  /// Minus the sum over sites of the outer product of each site's gradient.
  LabelledMatrix score_products;
  /// Always one per partition.
  std::vector<SiteResults> sites;
  /// For a tree of a batch: why it has no result, or empty if it has one.
  std::string error;
};

/// A tree's shape. It serves each `Likelihood` that has the same taxa in the same order.
class Topology {
 private:
  friend class Likelihood;
  ad::Value rows_;
  std::size_t branch_count_ = 0;
  /// Of the list of taxa.
  std::size_t hash_ = 0;
};

/// Compressed data and models, which serve any tree of the same taxa. Bad input throws
/// `InputError`. Copies share their caches, and may be used on several threads at once.
class Likelihood {
 public:
  /// The sequences of the tips of `tree`, under one model.
  Likelihood(const Alignment& alignment, const Tree& tree, const Model& model,
             const EngineOptions& options = {}, const Warn& warn = {});
  /// All partitions have the same taxa, in the same order. `warn` hears of default values.
  explicit Likelihood(const std::vector<Partition>& partitions, const EngineOptions& options = {},
                      const Warn& warn = {});

  /// The values in the models.
  const Parameters& model_parameters() const;
  /// The lengths of `tree` as `branch_lengths`, then those. Change them and evaluate again.
  Parameters parameters(const Tree& tree) const;
  /// Throws unless the tips of `tree` are exactly the taxa.
  Topology topology(const Tree& tree) const;

  /// `parameters` has the form that `parameters` gives for a tree of that topology.
  Evaluation evaluate(const Topology& topology, const Parameters& parameters,
                      const Request& request = {}) const;
  /// Many trees in one `map`, spread over the threads. Each has its own parameters.
  std::vector<Evaluation> evaluate(std::span<const Topology> topologies,
                                   std::span<const Parameters> parameters,
                                   const Request& request = {}) const;

  /// Many trees, each at its own lengths and the models' values. One that cannot be used has an
  /// `error` and the log-likelihood NaN, and does not stop the others.
  std::vector<Evaluation> evaluate(std::span<const Tree> trees, const Request& request = {}) const;
  /// One tree in the same way, but bad input throws.
  Evaluation evaluate(const Tree& tree, const Request& request = {}) const;

  /// The log-likelihood in the differentiation framework, from one vector per parameter.
  /// Throws `ad::Error` if their shapes are not those of `parameters`.
  ad::Value operator()(const Topology& topology, const ad::Values& parameters) const;

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace felsen
