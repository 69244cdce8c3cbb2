// All that is known of a parameter, as the model that owns it declares it.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "felsen/ad/value.h"
#include "felsen/parameters.h"
#include "felsen/priors.h"

namespace felsen {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// What a parameter is to an analysis, which asks for this and never for a name.
enum class Role : std::uint8_t {
  kOther,
  kLengths,
  kHeights,
  /// Substitutions per unit of time, on the whole tree.
  kClockRate,
  /// A factor on the clock rate for each branch.
  kBranchRates,
  /// A partition's factor on all lengths. Their mean over the sites is 1.
  kRelativeRate,
  /// Only their ratios matter, so one entry serves as the unit.
  kExchangeRates,
  /// Likewise, and they have mean 1 under the weights that are their `partner`.
  kCategoryRates,
  /// How far the entries of its `partner` spread.
  kSpread,
  /// What sets the unit of time in a tree prior.
  kTimeScale,
  /// A real number per unit of time.
  kGrowth,
};

/// For a spread: its partner as a function of independent standard normal *scores*, which a
/// sampler follows more easily.
struct StandardScores {
  struct Image {
    ad::Value values;
    ad::Value log_jacobian;
  };
  std::function<Image(const ad::Value& scores, const ad::Value& spread)> values;
  std::function<std::vector<double>(std::span<const double> values, double spread)> scores;
};

/// Another start for the optimiser.
struct Restart {
  /// Empty if the parameter starts from its estimate.
  std::vector<double> values;
  /// An entry that is held at first, which makes the model a simpler one that is nested in it.
  std::optional<std::size_t> held;
};

struct Declaration {
  std::string name;
  /// A few words, for the schema and the help.
  std::string meaning;
  Role role = Role::kOther;
  Domain domain = Domain::kNonNegative;
  /// They give the number of entries too.
  std::vector<double> defaults;
  bool is_list = false;
  /// Whether they are as good as given, and need no warning.
  bool has_published_defaults = false;
  /// Optional: what each entry stands for, such as `A-G`.
  std::vector<std::string> entry_names;
  /// The default prior, unless the model has a density for it. For `kGrowth` it is in units of one
  /// over the root's height.
  std::optional<Distribution> prior;
  /// Whether the model has a density for all entries but the first, given that.
  bool needs_one_prior = false;
  /// The power of time in its unit. For a real number, in that of its exponential.
  int time_power = 0;
  /// The name of another parameter of the model. See `Role`.
  std::string partner;
  std::optional<StandardScores> standard_scores;
  /// For exchange rates: the usual unit, which is otherwise the last entry.
  std::optional<std::size_t> unit_entry;

  /// For weights: whether the ratios of the others matter even as the last one goes to 1.
  bool parts_last_share_first = false;

  /// What the model's definition allows within the domain.
  Interval limits;
  /// Within the domain: where the model can be computed, where the optimiser looks, and where there
  /// is slope enough to start from.
  Interval computable;
  std::optional<Interval> tried;
  Interval starts;
  /// Other starts. They are tried if a second free parameter of its partition has some too, with
  /// which it competes for the same sites, or if the estimate is below `plateau`.
  std::vector<Restart> restarts;
  double plateau = -kInfinity;
};

}  // namespace felsen
