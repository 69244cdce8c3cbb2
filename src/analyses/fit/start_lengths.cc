#include "src/analyses/fit/start_lengths.h"

#include <cmath>
#include <numeric>
#include <ranges>

#include "src/analyses/fit/local_maximum.h"
#include "src/analyses/fit/root_to_tip.h"
#include "src/analyses/monitoring.h"
#include "src/analyses/posterior/coordinates.h"
#include "src/phylo/lengths.h"
#include "src/support/fail.h"

namespace felsen {
namespace {

/// Beyond this the likelihood has too little slope to bring a branch back.
constexpr double kLongestStart = 2;

double total_of(const std::vector<double>& x) { return std::reduce(x.begin(), x.end()); }

/// Roughly those of highest likelihood without a clock.
std::vector<double> unclocked_lengths(const JointModel& model, const Monitor& monitor) {
  JointModel unclocked(model.likelihood, model.tree, {});
  for (Parameter& parameter : unclocked.parameters.list() | std::views::drop(1)) {
    parameter.values = model.parameters[parameter.name];
    parameter.fixed.assign(parameter.values.size(), true);
  }
  choose_lengths(unclocked, monitor);
  unclocked.require_possible();
  maximize_locally(unclocked,
                   {.tolerance = 0.05, .most_iterations = 40, .goes_on = [&](std::size_t, double) {
                      return !is_cancelled(monitor);
                    }});

  std::vector<double> lengths = unclocked.parameters.list()[0].values;
  for (double& length : lengths) {
    length = std::clamp(length, 1e-3 / model.site_count(), kLongestStart);
  }
  return lengths;
}

/// Each is the mean, over the tips below, of the tip's age plus the time that its path takes.
std::vector<double> heights_at_rate(const TimeTree& tree, const std::vector<double>& lengths,
                                    double rate) {
  const Tree& shape = tree.tree();
  std::vector<double> sums(shape.root() + 1);
  std::vector<double> tips(shape.root() + 1);
  std::vector<double> heights;
  for (const int node : shape.postorder()) {
    if (shape.is_tip(node)) {
      sums[node] = tree.age_of(node);
      tips[node] = 1;
    } else {
      heights.push_back(sums[node] / tips[node]);
    }
    if (node == shape.root()) break;
    sums[shape.parents()[node]] += sums[node] + tips[node] * lengths[node] / rate;
    tips[shape.parents()[node]] += tips[node];
  }
  return heights;
}

/// The rate at which the calibrated nodes are, on the whole, where their priors put them.
std::optional<double> calibrated_rate(const JointModel& model, const std::vector<double>& lengths) {
  const std::vector<double> changes = heights_at_rate(model.time_tree.value(), lengths, 1);
  double all_changes = 0;
  double all_time = 0;
  for (const Prior& prior : model.priors) {
    if (prior.target.position != 0 || !(prior.distribution.typical() > 0)) continue;
    all_changes += changes[prior.target.first + prior.target.count / 2];
    all_time += prior.distribution.typical();
  }
  return all_time > 0 ? std::optional(all_changes / all_time) : std::nullopt;
}

/// Whether the tree's own heights are times, on the scale that the dates or the fixed ones set.
bool keeps_heights(const JointModel& model) {
  const TimeTree& tree = model.time_tree.value();
  const Parameter& heights = model.heights();
  if (has_fixed_entry(heights)) {
    at_place("fixed heights", [&] { require_lengths(model.tree); });
    return true;
  }
  if (!has_lengths(model.tree) || !(heights.values.back() > 0)) return false;
  if (tree.has_serial_tips()) return tree.misfit() <= 0.05 * tree.oldest_age();
  return !model.has_prior(0) &&
         !model.is_anchored(model.table.first_with(Role::kClockRate).value());
}

/// A rate that suits the dates, the calibrations or its own prior, if any of them has a say.
std::optional<double> suited_rate(const JointModel& model, const std::vector<double>& lengths,
                                  const std::optional<RootToTip>& line) {
  const TimeTree& tree = model.time_tree.value();
  if (line) {
    const double changes =
        heights_at_rate(tree, lengths, 1).back() - heights_at_rate(tree, lengths, kInfinity).back();
    return line->has_signal() ? line->slope : changes / (2 * tree.oldest_age());
  }
  std::optional<double> rate = calibrated_rate(model, lengths);
  const std::size_t position = model.table.first_with(Role::kClockRate).value();
  if (rate || model.table[position].is_given) return rate;
  for (const Prior& prior : model.priors) {
    const double typical = prior.distribution.typical();
    if (prior.target.position == position && typical > 0) rate = typical;
  }
  return rate;
}

void suit_tree_prior(JointModel& model) {
  const std::optional<std::size_t> position = model.table.first_with(Role::kTimeScale);
  if (!position || model.table[*position].is_given) return;
  Parameter& scale = model.parameters.list()[*position];
  if (has_fixed_entry(scale)) return;
  std::ranges::fill(scale.values, model.time_model.value().tree_density().suited_scale(
                                      model.time_tree.value(), ad::tensor(model.heights().values)));
}

}  // namespace

void choose_lengths(JointModel& model, const Monitor& monitor) {
  Parameter& lengths = model.parameters.list()[0];
  const std::vector<double> given = lengths.values;
  std::vector<double> valid;
  std::ranges::copy_if(given, std::back_inserter(valid), is_valid_length);
  const double mean = total_of(valid) > 0 ? total_of(valid) / std::ssize(valid) : 0.05;
  const double shortest = 0.1 / model.site_count();

  std::vector<double> best;
  double highest = 0;
  for (const double wanted : {mean, 0.2, 0.03, 5e-3, 5e-4}) {
    if (!best.empty() && is_cancelled(monitor)) break;
    for (std::size_t i = 0; i < given.size(); ++i) {
      if (lengths.is_fixed(i)) continue;
      const double length = std::isfinite(given[i]) ? given[i] / mean * wanted : wanted;
      lengths.values[i] = std::clamp(length, shortest, kLongestStart);
    }
    const double value = model.likelihood.evaluate(model.topology, model.parameters).log_likelihood;
    if (!best.empty() && !(value > highest + 1)) continue;
    best = lengths.values;
    highest = value;
  }
  lengths.values = best;
}

std::optional<RootToTip> choose_times(JointModel& model, const Monitor& monitor) {
  const TimeTree& tree = model.time_tree.value();
  std::vector<double> lengths = unclocked_lengths(model, monitor);
  std::vector<double>& heights = model.heights().values;
  Parameter& rate = model.parameters.list()[model.table.first_with(Role::kClockRate).value()];

  std::optional<RootToTip> line;
  if (tree.has_serial_tips()) line = regress_on_dates(tree, lengths);
  if (line && !line->has_signal() && rate.is_free()) {
    tell(monitor.warn,
         "the tips show no temporal signal (root-to-tip correlation {:.2f}), so their dates say "
         "little about {}",
         line->correlation, rate.name);
  }
  if (!keeps_heights(model)) {
    if (rate.is_free()) rate.values[0] = suited_rate(model, lengths, line).value_or(rate.values[0]);
    heights = heights_at_rate(tree, lengths, rate.values[0]);
  }

  const double root = std::max(heights.back(), tree.oldest_age());
  const std::vector<double> valid = ratio_transform_of(model).valid_near(heights, 1e-4 * root);
  for (std::size_t i = 0; i < heights.size(); ++i) {
    if (!model.heights().is_fixed(i)) heights[i] = valid[i];
  }
  if (rate.is_free()) {
    rate.values[0] = total_of(lengths) / total_of(tree.with_heights(heights).lengths());
  }
  model.has_written_heights = false;
  suit_tree_prior(model);
  return line;
}

}  // namespace felsen
