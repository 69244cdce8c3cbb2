// What is behind a `Posterior`, in a form that analyses can change.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "felsen/posterior.h"
#include "src/models/clocks/time_tree.h"
#include "src/models/parameter_table.h"
#include "src/models/time_model.h"

namespace felsen {

struct Prior {
  /// The key that it came from, for messages.
  std::string source;
  Parameters::Selection target;
  Distribution distribution;
};

/// The first parameter is the lengths or the heights. Functions in the differentiation framework
/// take one vector for each parameter.
class JointModel {
 public:
  /// Lengths and heights are the tree's, and may be invalid.
  JointModel(Likelihood of_data, Tree given_tree, const PosteriorOptions& options);

  static const JointModel& of(const Posterior& posterior) { return *posterior.model_; }
  Posterior finish() &&;

  /// The first parameter, for a model with a clock.
  const Parameter& heights() const { return parameters.list()[0]; }
  Parameter& heights() { return parameters.list()[0]; }
  /// Whether the branch lengths in substitutions depend on a parameter.
  bool makes_lengths(std::size_t position) const;
  /// Of one partition, and of all. A codon is one site.
  double site_count(std::size_t partition) const { return site_counts_[partition]; }
  double site_count() const;

  bool has_priors() const;
  bool has_tree_prior() const { return time_model && time_model->tree_prior(); }
  /// Whether that has kinks or jumps in the heights.
  bool has_rough_tree_prior() const;
  /// Whether any prior is on this entry, or on any entry of the parameter.
  bool has_prior(std::size_t position, std::optional<std::size_t> entry = {}) const;
  /// Whether a prior or a fixed entry says anything of its size.
  bool is_anchored(std::size_t position) const;
  /// What the domain and the priors allow an entry.
  Interval range_of(std::size_t position, std::size_t entry) const;
  /// Whether only the shares of its entries in their sum matter, to the likelihood and the priors.
  bool is_simplex(std::size_t position) const;

  /// The likelihood's own parameters: the branch lengths in substitutions, and the models'.
  ad::Values likelihood_values(const ad::Values& values) const;
  Parameters likelihood_parameters(const Parameters& at) const;
  ad::Value log_likelihood(const ad::Values& values) const;
  ad::Value log_prior(const ad::Values& values) const;

  /// Throws an `InputError` that names a value that is not allowed, or that a prior rules out.
  void require_valid() const;
  /// Throws one that names a site that the values rule out.
  void require_possible() const;

  Tree tree_at(const Parameters& at) const;
  std::optional<double> root_date(const Parameters& at) const;

  Likelihood likelihood;
  Tree tree;
  Topology topology;
  /// Both, if there is a clock.
  std::optional<TimeTree> time_tree;
  std::optional<TimeModel> time_model;

  /// Its values are those at the start.
  ParameterTable table;
  Parameters parameters;
  std::vector<Prior> priors;
  /// Whether the heights are those that the tree's lengths give.
  bool has_written_heights = false;
  /// If there are any, coordinates keep each height within its own.
  std::vector<Interval> height_limits;

 private:
  void declare_parameters(const PosteriorOptions& options);
  void add_priors(const PosteriorOptions& options);
  void add_prior(Prior prior);
  ad::Value log_density_of(const Prior& prior, const ad::Values& values) const;

  std::size_t first_of_models_ = 1;
  std::vector<double> site_counts_;
};

inline bool has_fixed_entry(const Parameter& parameter) {
  return std::ranges::count(parameter.fixed, true) > 0;
}

}  // namespace felsen
