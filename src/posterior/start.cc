#include "src/posterior/start.h"

#include <cmath>
#include <numeric>
#include <set>

#include "felsen/rates.h"
#include "src/phylo/lengths.h"
#include "src/posterior/coordinates.h"
#include "src/posterior/evaluation.h"
#include "src/posterior/search.h"
#include "src/support/fail.h"

namespace felsen {
namespace {

/// Beyond this the likelihood has too little slope to bring a branch back.
constexpr double kLongestStart = 2;

double total_of(const std::vector<double>& x) { return std::reduce(x.begin(), x.end()); }

bool is_valid_length(double length) { return length >= 0 && std::isfinite(length); }

/// Tries the lengths as they are and at several scales, since their unit may be any.
void choose_lengths(Posterior& posterior) {
  Parameter& lengths = posterior.parameters.list()[0];
  const std::vector<double> given = lengths.values;
  std::vector<double> valid;
  std::ranges::copy_if(given, std::back_inserter(valid), is_valid_length);
  const double mean = total_of(valid) > 0 ? total_of(valid) / std::ssize(valid) : 0.05;
  const double shortest = 0.1 / posterior.data.site_count();

  std::vector<double> best;
  double highest = 0;
  for (const double wanted : {mean, 0.2, 0.03, 5e-3, 5e-4}) {
    for (std::size_t i = 0; i < given.size(); ++i) {
      if (lengths.is_fixed(i)) continue;
      const double length = std::isfinite(given[i]) ? given[i] / mean * wanted : wanted;
      lengths.values[i] = std::clamp(length, shortest, kLongestStart);
    }
    const double value =
        posterior.data.evaluate(posterior.topology, posterior.parameters).log_likelihood;
    if (!best.empty() && !(value > highest + 1)) continue;
    best = lengths.values;
    highest = value;
  }
  lengths.values = best;
}

/// Roughly those of highest likelihood without a clock.
std::vector<double> unclocked_lengths(const Posterior& posterior) {
  Posterior unclocked(posterior.data, posterior.tree, {});
  for (Parameter& parameter : unclocked.parameters.list()) {
    if (parameter.name == "branch_lengths") continue;
    parameter.values = posterior.parameters[parameter.name];
    parameter.fixed.assign(parameter.values.size(), true);
  }
  choose_lengths(unclocked);
  evaluate(unclocked, {});
  find_mode(unclocked, {.tolerance = 0.05, .most_iterations = 40});
  std::vector<double> lengths = unclocked.parameters["branch_lengths"];
  for (double& length : lengths) {
    length = std::clamp(length, 1e-3 / posterior.data.site_count(), kLongestStart);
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
std::optional<double> calibrated_rate(const Posterior& posterior,
                                      const std::vector<double>& lengths) {
  const std::vector<double> changes = heights_at_rate(posterior.time_tree.value(), lengths, 1);
  double all_changes = 0;
  double all_time = 0;
  for (const Prior& prior : posterior.priors) {
    if (prior.target.position != 0 || !(prior.distribution.typical() > 0)) continue;
    all_changes += changes[prior.target.first + prior.target.count / 2];
    all_time += prior.distribution.typical();
  }
  return all_time > 0 ? std::optional(all_changes / all_time) : std::nullopt;
}

/// Whether the tree's own heights are times, on the scale that the dates or the fixed ones set.
bool keeps_heights(const Posterior& posterior) {
  const TimeTree& tree = posterior.time_tree.value();
  const Parameter& heights = posterior.parameters.list()[0];
  if (std::ranges::count(heights.fixed, true) > 0) {
    at_place("fixed heights", [&] { require_lengths(posterior.tree); });
    return true;
  }
  if (!has_lengths(posterior.tree) || !(heights.values.back() > 0)) return false;
  if (tree.has_serial_tips()) return tree.misfit() <= 0.05 * tree.oldest_age();
  return posterior.parameters.list()[1].is_free() && !posterior.has_prior(0) &&
         !posterior.has_prior(1);
}

/// Where a prior excludes a value, it takes the prior's typical one.
void move_into_ranges(Posterior& posterior) {
  for (const Prior& prior : posterior.priors) {
    const auto [position, first, count] = prior.target;
    Parameter& parameter = posterior.parameters.list()[position];
    if (posterior.is_simplex(position) || base_name(parameter) == "relative_rate" ||
        parameter.name == "heights") {
      continue;
    }
    for (std::size_t i = first; i < first + count; ++i) {
      const auto [low, high] = posterior.range_of(position, i);
      for (const double other : {prior.distribution.typical(), (low + high) / 2, 2 * low + 1}) {
        const double value = parameter.values[i];
        if (!parameter.is_fixed(i) && !(value > low && value < high)) parameter.values[i] = other;
      }
    }
  }
}

std::optional<RootToTip> choose_times(Posterior& posterior, const Warn& warn) {
  const TimeTree& tree = posterior.time_tree.value();
  std::vector<double> lengths = unclocked_lengths(posterior);
  std::vector<double>& heights = posterior.parameters["heights"];
  Parameter& rate = *posterior.find("clock_rate");
  std::optional<RootToTip> line;
  if (tree.has_serial_tips()) line = regress_on_dates(tree, lengths);
  if (line && !line->has_signal() && rate.is_free()) {
    tell(warn,
         "the tips show no temporal signal (root-to-tip correlation {:.2f}), so their dates say "
         "little about clock_rate",
         line->correlation);
  }

  if (!keeps_heights(posterior)) {
    const double root = heights_at_rate(tree, lengths, kInfinity).back();
    const double changes = heights_at_rate(tree, lengths, 1).back() - root;
    if (!rate.is_free()) {
      // It stays.
    } else if (line) {
      rate.values[0] = line->has_signal() ? line->slope : changes / (2 * tree.oldest_age());
    } else if (const std::optional<double> calibrated = calibrated_rate(posterior, lengths)) {
      rate.values[0] = *calibrated;
    } else if (posterior.defaulted.contains("clock_rate")) {
      for (const Prior& prior : posterior.priors) {
        if (prior.target.position != 1 || !(prior.distribution.typical() > 0)) continue;
        rate.values[0] = prior.distribution.typical();
      }
    }
    heights = heights_at_rate(tree, lengths, rate.values[0]);
  }
  const double root = std::max(heights.back(), tree.oldest_age());
  const std::vector<double> valid = ratio_transform_of(posterior).valid_near(heights, 1e-4 * root);
  for (std::size_t i = 0; i < heights.size(); ++i) {
    if (!posterior.parameters.list()[0].is_fixed(i)) heights[i] = valid[i];
  }
  if (rate.is_free()) {
    rate.values[0] = total_of(lengths) / total_of(tree.with_heights(heights).lengths());
  }
  if (!posterior.tree_prior) return line;
  for (const Parameter& suited : posterior.tree_prior->parameters_for(tree, heights)) {
    Parameter& own = *posterior.find(suited.name);
    if (own.fixed.empty() && posterior.defaulted.contains(own.name)) own.values = suited.values;
  }
  return line;
}

/// A free entry of a group whose weighted sum is set.
struct Share {
  double* value;
  double weight;
  Interval range;
};

/// Scales the shares to `total`, while it keeps them inside their ranges and off zero.
void balance(const std::vector<Share>& shares, double total) {
  for (int pass = 0; pass < 200; ++pass) {
    double sum = 0;
    for (const auto& [value, weight, range] : shares) {
      const double margin =
          range.low > 0 || range.high < 1e3 ? std::min(range.high - range.low, 1.0) / 100 : 1e-5;
      *value = std::clamp(*value, range.low + margin, range.high - margin);
      sum += weight * *value;
    }
    for (const Share& share : shares) *share.value *= total / sum;
  }
}

void balance_shares(Posterior& posterior) {
  double room = posterior.data.site_count();
  std::vector<Share> relative_rates;
  std::size_t partition = 0;
  for (std::size_t position = 0; position < posterior.parameters.list().size(); ++position) {
    Parameter& parameter = posterior.parameters.list()[position];
    if (base_name(parameter) == "relative_rate") {
      const double sites = posterior.data.site_count(partition++);
      if (parameter.is_free()) {
        relative_rates.push_back({parameter.values.data(), sites, posterior.range_of(position, 0)});
      } else {
        room -= sites * parameter.values[0];
      }
    } else if (posterior.is_simplex(position) && parameter.fixed.empty()) {
      std::vector<Share> entries;
      const double total = total_of(parameter.values);
      for (double& value : parameter.values) {
        value /= total;
        entries.push_back({&value, 1, posterior.range_of(position, entries.size())});
      }
      balance(entries, 1);
    }
  }
  if (!relative_rates.empty() && room <= 0) {
    fail("the relative rates must have mean 1 over the sites, and the fixed ones alone exceed it");
  }
  balance(relative_rates, room);
}

/// The likelihood has no slope in an extreme shape, nor one that would part equal rates.
void leave_plateaus(Parameters& parameters) {
  for (Parameter& parameter : parameters.list()) {
    if (!parameter.fixed.empty()) continue;
    std::vector<double>& values = parameter.values;
    if (base_name(parameter) == "shape") values[0] = std::clamp(values[0], 0.1, 100.0);
    if (base_name(parameter) == "category_rates" &&
        std::set(values.begin(), values.end()).size() < values.size()) {
      values = gamma_rates(1.0, static_cast<int>(values.size())).to_vector();
    }
  }
}

}  // namespace

std::optional<RootToTip> choose_start(Posterior& posterior, const Warn& warn) {
  const auto invalid =
      std::ranges::count_if(posterior.tree.lengths(), std::not_fn(is_valid_length));
  if (invalid > 0) {
    tell(warn, "{} of the tree's lengths are missing or negative, and start from valid ones{}",
         invalid,
         posterior.time_tree && !posterior.time_tree->present() && !has_lengths(posterior.tree)
             ? "; all tips are taken to be of one age"
             : "");
  }
  balance_shares(posterior);
  leave_plateaus(posterior.parameters);
  std::optional<RootToTip> line;
  if (posterior.time_tree) {
    line = choose_times(posterior, warn);
  } else {
    choose_lengths(posterior);
  }
  move_into_ranges(posterior);
  posterior.require_valid();
  evaluate(posterior, {});
  return line;
}

}  // namespace felsen
