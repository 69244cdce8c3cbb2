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
#include "felsen/partitions.h"
#include "felsen/processes.h"
#include "felsen/pruning.h"
#include "felsen/tree.h"

#pragma GCC visibility push(default)
namespace felsen {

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
  bool site_classes = false;
  /// For the selections M2a, M8 and A. It means something at the estimates of a fit.
  bool positive_selection = false;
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
  /// Posteriors, as `[site][class]`. Rate categories are not classes.
  std::vector<double> classes;
  /// By Bayes empirical Bayes. It is empty for a partition whose model has no such class.
  std::vector<double> positive_selection;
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

/// A tree's shape. It serves each `Likelihood` that has the same taxa in the same order, and uses
/// the same marks.
class Topology {
 public:
  /// As an argument for traced functions. It has one shape for all trees without an only child.
  /// For a model that uses marks, a fourth column has that of each branch.
  const ad::Value& tensor() const { return rows_; }

 private:
  friend class Likelihood;
  ad::Value rows_;
  std::size_t branch_count_ = 0;
  /// Of the list of taxa.
  std::size_t hash_ = 0;
};

/// Where the results for one site of the alignment are.
struct SitePlace {
  /// Its first column, from 1.
  std::size_t number;
  std::size_t partition;
  /// Among that one's sites.
  std::size_t site;
};

class [[gnu::visibility("hidden")]] WholeLikelihood;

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

  /// Each of the processes computes a share of the patterns, and gets the results of all.
  Likelihood(const std::vector<Partition>& partitions, const EngineOptions& options,
             const Warn& warn, const ProcessGroup& processes);

  const std::vector<Partition>& partitions() const;
  const EngineOptions& options() const;
  const ProcessGroup& processes() const;
  /// In the order of the alignment. A codon is one site.
  std::vector<SitePlace> sites() const;

  /// The values in the models.
  const Parameters& model_parameters() const;
  /// The lengths of `tree` as `branch_lengths`, then those. Change them and evaluate again.
  Parameters parameters(const Tree& tree) const;
  /// Throws unless the tips of `tree` are exactly the taxa, and it has the marks that the models
  /// use.
  Topology topology(const Tree& tree) const;
  /// The same, and warns of marks that they do not use.
  Topology topology(const Tree& tree, const Warn& warn) const;
  /// Whether `Request::positive_selection` may be asked for.
  bool can_test_selection() const;

  /// `parameters` has the form that `parameters` gives for a tree of that topology.
  Evaluation evaluate(const Topology& topology, const Parameters& parameters,
                      const Request& request = {}) const;
  /// Many trees, spread over the threads. Each has its own parameters.
  std::vector<Evaluation> evaluate(std::span<const Topology> topologies,
                                   std::span<const Parameters> parameters,
                                   const Request& request = {}) const;

  /// Many trees, each at its own lengths and the models' values. One that cannot be used has an
  /// `error` and the log-likelihood NaN, and does not stop the others.
  std::vector<Evaluation> evaluate(std::span<const Tree> trees, const Request& request = {}) const;
  /// One tree in the same way, but bad input throws.
  Evaluation evaluate(const Tree& tree, const Request& request = {}) const;

  /// Throws an `InputError` that names a site, if the data have probability zero.
  void require_possible(const Topology& topology, const Parameters& parameters) const;

  /// The log-likelihood in the differentiation framework, from one vector per parameter. Outside
  /// their domains it is minus infinity, and its derivatives are NaN. Throws `ad::Error` if their
  /// shapes are not those of `parameters`.
  ad::Value operator()(const Topology& topology, const ad::Values& parameters) const;
  /// The same from `Topology::tensor`. Lengths beyond the tree's branches, up to one for each of
  /// its rows, have no effect, but must be valid.
  ad::Value operator()(const ad::Value& topology, const ad::Values& parameters) const;

  /// The two parts of a partition's term, but for a correction for constant sites. The pruning has
  /// this process's share of the patterns, and the process is that of unmarked branches.
  SubstitutionProcess process(const ad::Values& parameters, std::size_t partition = 0) const;
  const Pruning& pruning(std::size_t partition = 0) const;

 private:
  friend class WholeLikelihood;

  void require_own(const Topology& topology) const;

  std::shared_ptr<const WholeLikelihood> whole_;
};

}  // namespace felsen
#pragma GCC visibility pop
