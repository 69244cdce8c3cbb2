#include "src/analyses/fit/length_peaks.h"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <cmath>
#include <map>
#include <numeric>
#include <ranges>

#include "felsen/ad.h"
#include "src/analyses/fit/local_maximum.h"

namespace felsen {
namespace {

using Lengths = std::vector<double>;

/// In standard errors of a count of changes.
double distance(double a, double b, double sites) {
  return 2 * std::sqrt(sites) * std::abs(std::sqrt(a) - std::sqrt(b));
}

bool has_unsupported_clade(const JointModel& model) {
  const Parameter& lengths = model.parameters.list()[0];
  for (int node = 0; node < model.tree.root(); ++node) {
    if (model.tree.is_tip(node) || lengths.is_fixed(node)) continue;
    if (distance(lengths.values[node], 0, model.site_count()) < 1) return true;
  }
  return false;
}

/// The branches on which two peaks differ, in groups that are joined or have no length between.
std::map<int, std::vector<int>> places_apart(const JointModel& model, const Lengths& a,
                                             const Lengths& b) {
  const auto differ = [&](double x, double y) { return distance(x, y, model.site_count()) > 0.3; };
  boost::disjoint_sets_with_storage<> groups(a.size() + 1);
  std::vector<int> branches;
  for (int node = 0; node < std::ssize(a); ++node) {
    if (differ(a[node], b[node])) branches.push_back(node);
    if (differ(a[node], b[node]) || !differ(a[node], 0))
      groups.union_set(node, model.tree.parents()[node]);
  }
  std::map<int, std::vector<int>> places;
  for (const int node : branches) places[groups.find_set(node)].push_back(node);
  return places;
}

double log_density(const JointModel& model) {
  const ad::Values values = model.parameters.tensors();
  return (model.log_likelihood(values) + model.log_prior(values)).item();
}

bool take_better_places(JointModel& model, const Lengths& other) {
  Lengths& lengths = model.parameters.list()[0].values;
  const double before = log_density(model);
  double best = before;
  const auto keep_if_better = [&](Lengths trial) {
    std::swap(lengths, trial);
    if (const double value = log_density(model); value > best + 1e-3) {
      best = value;
    } else {
      std::swap(lengths, trial);
    }
  };
  for (const auto& [group, branches] : places_apart(model, lengths, other)) {
    Lengths trial = lengths;
    for (const int node : branches) trial[node] = other[node];
    keep_if_better(std::move(trial));
  }
  keep_if_better(other);
  return best > before;
}

/// The peak above lengths that are these multiples of their mean, with the models held.
Lengths peak_from(JointModel model, double of_tips, double of_others,
                  const MaximizeOptions& options) {
  for (Parameter& parameter : model.parameters.list() | std::views::drop(1)) {
    parameter.fixed.assign(parameter.values.size(), true);
  }
  Parameter& lengths = model.parameters.list()[0];
  const double mean = std::reduce(lengths.values.begin(), lengths.values.end()) / model.tree.root();
  for (int node = 0; node < model.tree.root(); ++node) {
    if (lengths.is_fixed(node)) continue;
    const Interval range = model.range_of(0, node);
    const double length = std::min(mean * (model.tree.is_tip(node) ? of_tips : of_others), 1.0);
    if (length > range.low && length < range.high) lengths.values[node] = length;
  }
  maximize_locally(model, {.tolerance = 0.1, .most_iterations = 30, .goes_on = options.goes_on});
  return model.parameters.list()[0].values;
}

}  // namespace

bool try_other_lengths(JointModel& model, const MaximizeOptions& options) {
  if (!has_unsupported_clade(model)) return false;
  // From even lengths changes tend to be shared, and from a star they stay on the tips.
  const bool gains_from_even = take_better_places(model, peak_from(model, 1, 1, options));
  return take_better_places(model, peak_from(model, 2, 0.01, options)) || gains_from_even;
}

}  // namespace felsen
