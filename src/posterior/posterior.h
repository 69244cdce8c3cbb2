// One tree's whole model: the likelihood, the clock and the priors, over one list of parameters.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "src/models/parameter_lists.h"
#include "src/posterior/data.h"
#include "src/posterior/distribution.h"
#include "src/posterior/time_tree.h"
#include "src/posterior/tree_prior.h"

namespace felsen {

enum class Clock : std::uint8_t { kNone, kStrict, kRelaxed };

struct Calibration {
  std::vector<std::string> tips;
  Distribution distribution;
};

/// What a job assumes beyond its substitution models.
struct Assumptions {
  Clock clock = Clock::kNone;
  std::optional<TreePrior> tree_prior;
  /// By parameter name. They replace the defaults, and what the tree and the models say.
  std::map<std::string, std::vector<double>> values;
  /// Each with the label of a parameter or of an entry.
  std::vector<std::pair<std::string, Distribution>> priors;
  std::vector<Calibration> calibrations;
  std::vector<std::string> fixed;
};

struct Prior {
  /// The key that it came from, for messages.
  std::string source;
  Parameters::Selection target;
  Distribution distribution;
};

/// The parameters are `branch_lengths` or `heights`, then those of the clock, of the tree prior and
/// of the models. Functions in the differentiation framework take one vector for each.
class Posterior {
 public:
  /// `dates` is as for `TimeTree`. Lengths and heights are the tree's, and may be invalid.
  /// Throws `InputError` for assumptions that do not suit the tree or each other.
  Posterior(Data likelihood, Tree given_tree, const Assumptions& assumptions,
            const std::vector<double>& dates = {});

  bool has_priors() const;
  /// Whether any prior is on this entry, or on any entry of the parameter.
  bool has_prior(std::size_t position, std::optional<std::size_t> entry = {}) const;
  /// What the domain and the priors allow an entry.
  Interval range_of(std::size_t position, std::size_t entry) const;
  /// Whether only the shares of its entries in their sum matter, to the likelihood and the priors.
  bool is_simplex(std::size_t position) const;

  /// Null unless there is such a parameter.
  Parameter* find(std::string_view name);
  std::size_t position_of(std::string_view name) const { return parameters.select(name).position; }
  /// Those before this position make the branch lengths.
  std::size_t length_parameter_count() const;

  /// The likelihood's own parameters: the branch lengths in substitutions, and the models'.
  ad::Values likelihood_values(const ad::Values& values) const;
  Parameters likelihood_parameters(const Parameters& at) const;
  ad::Value log_prior(const ad::Values& values) const;

  /// Throws an `InputError` that names a value that is not allowed, or that a prior rules out.
  void require_valid() const;
  /// With the lengths, or the durations, that these values give.
  Tree tree_at(const Parameters& at) const;
  /// If the tips have dates.
  std::optional<double> root_date(const Parameters& at) const;

  Data data;
  Tree tree;
  Topology topology;
  std::optional<TimeTree> time_tree;
  std::optional<TreePrior> tree_prior;
  std::vector<Prior> priors;
  Parameters parameters;
  /// If there are any, coordinates keep each height within its own.
  std::vector<Interval> height_cells;
  /// The names of the parameters that the job gives no value.
  std::set<std::string> defaulted;

 private:
  void declare_parameters(const Assumptions& assumptions);
  void note_model_defaults();
  void add_prior(Prior prior);
  ad::Value log_density_of(const Prior& prior, const ad::Values& values) const;

  std::size_t first_of_tree_prior_ = 1;
  std::size_t first_of_models_ = 1;
};

}  // namespace felsen
