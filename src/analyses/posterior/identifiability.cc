#include "src/analyses/posterior/identifiability.h"

#include <algorithm>
#include <numeric>

#include "src/support/fail.h"

namespace felsen {
namespace {

void hold_clock_rate(JointModel& model, const Warn& warn) {
  const std::size_t position = model.table.first_with(Role::kClockRate).value();
  Parameter& rate = model.parameters.list()[position];
  if (model.time_tree.value().has_serial_tips() || model.is_anchored(0) || !rate.is_free()) return;

  const std::string cause =
      "rate and time cannot be told apart, since the tips are of one age and no node is calibrated";
  const std::optional<std::size_t> scale = model.table.first_with(Role::kTimeScale);
  if (model.has_prior(position) || (scale && model.is_anchored(*scale))) {
    tell(warn, "{}; the heights rest on the priors alone", cause);
  } else {
    tell(warn, "{}; {} is held at {}", cause, rate.name, rate.values[0]);
    rate.fixed = {true};
  }
}

void warn_of_vanishing_heights(const JointModel& model, const Warn& warn) {
  const std::size_t rate = model.table.first_with(Role::kClockRate).value();
  const auto sets_size = [&](const Prior& prior) {
    return prior.target.position == rate ||
           (prior.target.position == 0 && prior.distribution.kind != Distribution::kExponential);
  };
  if (!model.time_tree.value().has_serial_tips() && model.has_prior(0) &&
      model.parameters.list()[rate].is_free() && std::ranges::none_of(model.priors, sets_size)) {
    tell(warn,
         "an exponential calibration has its mode at zero, where the heights will go; use sample");
  }
}

}  // namespace

void hold_undetermined(JointModel& model, const Warn& warn) {
  for (const ParameterTable::Row& row : model.table.rows()) {
    if (row.is_held) model.parameters.fix(row.name);
  }
  for (std::size_t position = 0; position < model.table.size(); ++position) {
    const Parameter& parameter = model.parameters.list()[position];
    if (model.table[position].is_given || !has_fixed_entry(parameter)) continue;
    tell(warn, "{} is fixed at its default", parameter.name);
  }
  if (model.time_model) hold_clock_rate(model, warn);
}

std::vector<std::string> hold_units(JointModel& model) {
  std::vector<std::string> notes;
  std::vector<Parameter>& list = model.parameters.list();
  for (std::size_t position = 0; position < list.size(); ++position) {
    const ParameterTable::Row& row = model.table[position];
    const bool is_exchange = row.role == Role::kExchangeRates;
    if ((!is_exchange && row.role != Role::kCategoryRates) || model.is_anchored(position)) continue;

    std::vector<double>& rates = list[position].values;
    std::size_t held = std::ranges::max_element(rates) - rates.begin();
    const std::size_t usual = row.unit_entry.value_or(rates.size() - 1);
    if (is_exchange && rates[usual] > 1e-4 * rates[held]) held = usual;
    const double unit =
        is_exchange
            ? rates[held]
            : std::inner_product(rates.begin(), rates.end(),
                                 list[model.table.partner_of(position)].values.begin(), 0.0);
    for (double& rate : rates) rate /= unit;

    const std::string label = list[position].label(held);
    model.parameters.fix(label);
    notes.push_back(fmt::format(
        "Only the ratios of {} are identifiable, so {} is held as their unit.", row.name,
        held < row.entry_names.size() ? "that of " + row.entry_names[held] : label));
  }
  return notes;
}

void hold_degenerate(JointModel& model, const Warn& warn) {
  if (model.time_model) warn_of_vanishing_heights(model, warn);
  std::vector<Parameter>& list = model.parameters.list();
  for (std::size_t position = 0; position < list.size(); ++position) {
    const ParameterTable::Row& row = model.table[position];
    if (!list[position].is_free()) continue;
    if (row.role == Role::kSpread && list[model.table.partner_of(position)].is_free()) {
      tell(warn, "{} is held at {}: its joint mode with {} is degenerate; sample can estimate it",
           row.name, list[position].values[0], row.partner);
      list[position].fixed = {true};
    }
    // They have a default prior only if the clock has no density for them.
    if (row.role == Role::kBranchRates && row.prior && !model.has_prior(position)) {
      tell(warn, "rate and time cannot be told apart while {} are free; give rate_sigma", row.name);
    }
  }
}

}  // namespace felsen
