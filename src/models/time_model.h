// A clock with its tree prior: their parameters, and the functions of them.
#pragma once

#include <optional>
#include <span>

#include "src/models/parameter_table.h"
#include "src/models/priors/tree_prior_model.h"

namespace felsen {

/// Its parameters are the heights, the clock's and the tree prior's. Its functions take a list that
/// starts with a vector for each.
class TimeModel {
 public:
  /// `options` must have a clock. Throws `InputError` for a model or a constant that is not known.
  /// `span` is the time that the data are known to cover, which default constants need.
  TimeModel(const PosteriorOptions& options, std::size_t branches, std::vector<double> heights,
            double span = 1);

  /// Whether the options fix all heights, or give them all a prior.
  static bool sets_all_heights(const PosteriorOptions& options);

  const ParameterTable& table() const { return table_; }
  const std::string& clock_name() const { return clock_name_; }
  /// Null without a tree prior.
  const TreePriorModel* tree_prior() const { return tree_prior_; }
  /// With its default constants.
  const TreePrior& completed_tree_prior() const { return completed_; }
  const TreeDensity& tree_density() const { return density_; }
  bool has_density() const { return tree_prior_ || clock_.log_density; }
  /// Throws `InputError` if the tree prior does not apply to these tips.
  void require_suitable(const TimeTree& tree) const;

  /// Substitutions per unit of time: one rate, or one per branch.
  ad::Value rates(const ad::Values& values) const;
  ad::Value log_density(const TimeTree& tree, const ad::Values& values) const;
  /// It must have a tree prior.
  PriorFactors factors(const ad::Value& times, const ad::Values& values) const;

 private:
  ad::Values of_tree_prior(const ad::Values& values) const;
  ad::Values of_clock(const ad::Values& values) const;

  ParameterTable table_;
  std::string clock_name_;
  ClockRates clock_;
  const TreePriorModel* tree_prior_ = nullptr;
  TreePrior completed_;
  TreeDensity density_;
};

}  // namespace felsen
