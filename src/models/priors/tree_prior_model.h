// What the file of a tree prior provides. docs/dating.md gives the formulas.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "src/models/clocks/clock_model.h"
#include "src/models/clocks/time_tree.h"

namespace felsen {

/// A log density as the sum of `merge` at each merge's time, of `root` at the root's, and of
/// `rest`, less the growth of `intensity` along each pair of lineages. Terms that are alike for all
/// trees of one size may be left out.
struct PriorFactors {
  ad::Value merge;
  ad::Value intensity = 0.0;
  ad::Value root = 0.0;
  ad::Value rest = 0.0;
};

struct TreeDensity {
  /// The first sets the scale of time.
  std::vector<Declaration> parameters;
  /// From the heights, and a vector for each parameter.
  std::function<ad::Value(const TimeTree&, const ad::Value&, const ad::Values&)> log_density;
  /// A value for the entries of the first parameter that suits these heights.
  std::function<double(const TimeTree&, const ad::Value&)> suited_scale;
  /// The same density at a list of times, from a vector for each parameter.
  std::function<PriorFactors(const ad::Value&, const ad::Values&)> factors;
  /// Then `merge` is minus the logarithm of the population's size.
  bool is_coalescent = false;
  /// Only if the density jumps: the times around a height between which it does not.
  std::function<Interval(double)> continuous_around;
};

struct TreePriorModel {
  std::string name;
  std::string summary;
  bool needs_tips_of_one_age = false;
  /// A default is a multiple of the time that the data are known to span.
  std::vector<Declaration> constants;
  /// From a value for each constant.
  std::function<TreeDensity(const TimeContext&, const std::vector<double>&)> make;
};

/// A positive number that sets the scale of time, with a default prior that suits any unit.
inline Declaration declare_time_scale(std::string name, std::string meaning, int time_power) {
  return {.name = std::move(name),
          .meaning = std::move(meaning),
          .role = Role::kTimeScale,
          .domain = Domain::kPositive,
          .defaults = {1},
          .prior = Distribution{Distribution::kLognormal, {0, 6}},
          .time_power = time_power};
}

/// The birth rate at which Yule's density is highest.
double best_birth_rate(const TimeTree& tree, const ad::Value& heights);

}  // namespace felsen
