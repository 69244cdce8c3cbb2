#include "src/analyses/fit/start.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "src/analyses/date/regression.h"
#include "src/analyses/fit/start_lengths.h"
#include "src/phylo/lengths.h"
#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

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

void balance_shares(JointModel& model) {
  double room = model.site_count();
  std::vector<Share> relative_rates;
  for (std::size_t position = 0; position < model.parameters.list().size(); ++position) {
    Parameter& parameter = model.parameters.list()[position];
    if (const auto& row = model.table[position]; row.role == Role::kRelativeRate) {
      const double sites = model.site_count(row.partition.value());
      if (parameter.is_free()) {
        relative_rates.push_back({parameter.values.data(), sites, model.range_of(position, 0)});
      } else {
        room -= sites * parameter.values[0];
      }
    } else if (model.is_simplex(position) && parameter.fixed.empty()) {
      std::vector<Share> entries;
      const double total = std::reduce(parameter.values.begin(), parameter.values.end());
      for (double& value : parameter.values) {
        value /= total;
        entries.push_back({&value, 1, model.range_of(position, entries.size())});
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
void leave_plateaus(JointModel& model) {
  for (std::size_t position = 0; position < model.table.size(); ++position) {
    const ParameterTable::Row& row = model.table[position];
    Parameter& parameter = model.parameters.list()[position];
    if (position == 0 || has_fixed_entry(parameter)) continue;
    std::vector<double>& values = parameter.values;
    for (double& value : values) value = std::clamp(value, row.starts.low, row.starts.high);
    if (row.role == Role::kCategoryRates &&
        std::set(values.begin(), values.end()).size() < values.size()) {
      values = row.defaults;
    }
  }
}

void warn_of_far_tips(const RootToTip& line, const Tree& tree, const Warn& warn) {
  const std::vector<std::string> tips = tree.tip_names();
  std::vector<std::string> far;
  for (const std::size_t i : far_points(line)) far.push_back(tips[i]);
  if (far.empty()) return;
  tell(warn,
       "far from the root-to-tip line, so perhaps misdated: {}; felsen date sets wrong dates aside",
       shown_list(far));
}

}  // namespace

void move_into_ranges(JointModel& model) {
  for (const Prior& prior : model.priors) {
    const auto [position, first, count] = prior.target;
    Parameter& parameter = model.parameters.list()[position];
    const Role role = model.table[position].role;
    if (model.is_simplex(position) || role == Role::kRelativeRate || role == Role::kHeights)
      continue;
    for (std::size_t i = first; i < first + count; ++i) {
      const auto [low, high] = model.range_of(position, i);
      for (const double other : {prior.distribution.typical(), (low + high) / 2, 2 * low + 1}) {
        const double value = parameter.values[i];
        if (!parameter.is_fixed(i) && !(value > low && value < high)) parameter.values[i] = other;
      }
    }
  }
}

std::optional<RootToTip> choose_start(JointModel& model, const Monitor& monitor) {
  const auto invalid = std::ranges::count_if(model.tree.lengths(), std::not_fn(is_valid_length));
  if (model.time_tree && !model.time_tree->present() && !has_lengths(model.tree)) {
    tell(monitor.warn,
         "neither dates nor the tree's lengths give the tips' ages, so all tips are taken to be of "
         "one age");
  } else if (invalid > 0) {
    tell(monitor.warn,
         "{} of the tree's lengths are missing or negative, and start from valid ones", invalid);
  }
  balance_shares(model);
  leave_plateaus(model);
  std::optional<RootToTip> line;
  if (model.time_tree) {
    line = choose_times(model, monitor);
    if (line && model.time_tree->present()) warn_of_far_tips(*line, model.tree, monitor.warn);
  } else {
    choose_lengths(model, monitor);
  }
  move_into_ranges(model);
  model.require_valid();
  model.require_possible();
  return line;
}

}  // namespace felsen
