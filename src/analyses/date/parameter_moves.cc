#include "src/analyses/date/parameter_moves.h"

#include <algorithm>

#include "felsen/ad.h"
#include "src/likelihood/whole_likelihood.h"
#include "src/models/log_gamma.h"

namespace felsen {
namespace {

void adapt(double& step, bool is_accepted) {
  step = std::min(step * (is_accepted ? 1.09 : 0.94), 10.0);
}

/// What `CountModel::log_likelihood` leaves out, and the shape has a part in.
double terms_of_shape(const TimeState& state) {
  const Genealogy& genealogy = state.genealogy;
  const double shape = state.clock.shape;
  const double at_zero = log_gamma(shape);
  double total = 0;
  for (int node = 0; node < genealogy.root(); ++node) {
    const double count = genealogy.nodes[node].changes.count;
    if (count == 0 || node == genealogy.nodes.back().children[0]) continue;
    total += log_gamma(count + shape) - at_zero - count * std::log(shape);
  }
  return total;
}

double log_density_of_heights(const TimeState& state) {
  double total = state.log_likelihood() + state.prior.log_density(state.tables);
  for (int node = state.genealogy.tips(); node <= state.genealogy.root(); ++node) {
    if (!state.calibrations[node].empty()) total += state.log_calibration(node);
  }
  return total;
}

}  // namespace

ParameterMoves::ParameterMoves(const JointModel& model)
    : model_(model),
      log_prior_([this](const ad::Values& values) {
        ad::Value total = 0.0;
        for (const auto& [source, target, distribution] : model_.priors) {
          const auto own = std::ranges::find(positions_, target.position) - positions_.begin();
          if (own == std::ssize(positions_)) continue;
          const auto first = static_cast<std::int64_t>(target.first);
          total = total + distribution.log_density(slice(
                              values[own], first, first + static_cast<std::int64_t>(target.count)));
        }
        return ad::Values{total};
      }),
      factors_([this](const ad::Values& arguments) {
        const ad::Value& knots = arguments.back();
        const PriorFactors own = model_.time_model.value().tree_density().factors(
            knots, {arguments.begin() + static_cast<std::ptrdiff_t>(first_of_tree_prior_),
                    arguments.end() - 1});
        const auto at_each = [&](const ad::Value& factor) { return factor + 0.0 * knots; };
        return ad::Values{at_each(own.merge), at_each(own.intensity), at_each(own.root),
                          sum(own.rest)};
      }) {
  const TimeModel& time_model = model.time_model.value();
  for (std::size_t position = 1; position < time_model.table().size(); ++position) {
    if (model.table[position].role == Role::kBranchRates) continue;
    const Parameter& parameter = model.parameters.list()[position];
    for (std::size_t i = 0; i < parameter.values.size(); ++i) {
      if (!parameter.is_fixed(i)) entries_.push_back({positions_.size(), i});
    }
    positions_.push_back(position);
    values_.push_back(parameter.values);
  }
  first_of_tree_prior_ = positions_.size() - time_model.tree_density().parameters.size();
}

ad::Values ParameterMoves::tensors() const {
  ad::Values all;
  for (const std::vector<double>& own : values_) all.push_back(ad::tensor(own));
  return all;
}

CountModel ParameterMoves::clock() const {
  // Below this spread the two clocks are one, and the shape's terms would be rounding.
  constexpr double kLeastSpread = 1e-3;
  constexpr double kWidestSpread = 5;
  if (first_of_tree_prior_ < 2) return {values_[0][0]};
  return {values_[0][0],
          1 / std::expm1(std::pow(std::clamp(values_[1][0], kLeastSpread, kWidestSpread), 2))};
}

BinnedPrior::Tables ParameterMoves::tables(const TimeState& state) const {
  ad::Values arguments = tensors();
  arguments.push_back(ad::tensor(state.prior.knots()));
  const ad::Values found = factors_(std::move(arguments));
  return {found[0].to_vector(), found[1].to_vector(), found[2].to_vector(), found[3].item()};
}

void ParameterMoves::install(TimeState& state) const {
  state.clock = clock();
  state.tables = tables(state);
}

double ParameterMoves::shift(const Entry& entry, double by) {
  const ParameterTable::Row& own = row(entry.own);
  double& value = values_[entry.own][entry.entry];
  if (own.domain == Domain::kPositive) {
    value *= std::exp(by);
    return by;
  }
  value += by;
  return own.allows(std::span(&value, 1)) ? 0 : -kInfinity;
}

bool ParameterMoves::move_entry(const Entry& entry, TimeState& state) {
  const bool is_of_clock = entry.own < first_of_tree_prior_;
  const auto log_density = [&] {
    return log_prior() + (!is_of_clock     ? state.prior.log_density(state.tables)
                          : entry.own == 0 ? state.log_likelihood()
                                           : state.log_likelihood() + terms_of_shape(state));
  };
  const double before = log_density();
  const double old = values_[entry.own][entry.entry];
  const double jacobian = shift(entry, entry.step * state.random.normal());
  BinnedPrior::Tables other;
  if (!is_of_clock) other = std::exchange(state.tables, tables(state));
  state.clock = clock();
  if (state.accepts(log_density() - before + jacobian)) return true;
  values_[entry.own][entry.entry] = old;
  if (!is_of_clock) state.tables = std::move(other);
  state.clock = clock();
  return false;
}

// Each node's gap above its older child grows by one factor, which keeps their order.
bool ParameterMoves::stretch_time(TimeState& state) {
  const double before = log_prior() + log_density_of_heights(state);
  const Numbers old_values = values_;
  const double by = stretch_step_ * state.random.normal();
  Genealogy& genealogy = state.genealogy;
  double jacobian = by * (genealogy.tips() - 1);
  for (const Entry& entry : entries_) {
    if (const int power = row(entry.own).time_power; power != 0)
      jacobian += shift(entry, power * by);
  }
  const std::vector<int> order = genealogy.inner_nodes();
  std::vector<double> old_heights;
  std::vector<double> gaps;
  for (const int node : order) {
    old_heights.push_back(genealogy.nodes[node].height);
    gaps.push_back(old_heights.back() - genealogy.floor_of(node));
  }
  const double factor = std::exp(by);
  for (std::size_t i = 0; i < order.size(); ++i)
    genealogy.nodes[order[i]].height = genealogy.floor_of(order[i]) + factor * gaps[i];

  BinnedPrior old_prior = state.prior;
  BinnedPrior::Tables old_tables = std::exchange(state.tables, tables(state));
  state.clock = clock();
  if (genealogy.nodes.back().height < state.prior.knots().back()) {
    state.prior.count(genealogy);
    if (state.accepts(log_prior() + log_density_of_heights(state) - before + jacobian)) return true;
  }
  for (std::size_t i = 0; i < order.size(); ++i) genealogy.nodes[order[i]].height = old_heights[i];
  values_ = old_values;
  state.prior = std::move(old_prior);
  state.tables = std::move(old_tables);
  state.clock = clock();
  return false;
}

void ParameterMoves::sweep(TimeState& state, bool adapts) {
  state.prior.count(state.genealogy);
  for (Entry& entry : entries_) {
    const bool is_accepted = move_entry(entry, state);
    if (adapts) adapt(entry.step, is_accepted);
  }
  const bool is_accepted = stretch_time(state);
  if (adapts) adapt(stretch_step_, is_accepted);
}

std::map<std::string, double> ParameterMoves::entries() const {
  std::map<std::string, double> by_label;
  for (const auto& [own, entry, step] : entries_) {
    by_label[model_.parameters.list()[positions_[own]].label(entry)] = values_[own][entry];
  }
  return by_label;
}

std::map<std::string, std::vector<double>> ParameterMoves::values() const {
  std::map<std::string, std::vector<double>> by_name;
  for (std::size_t own = 0; own < values_.size(); ++own) by_name[row(own).name] = values_[own];
  return by_name;
}

}  // namespace felsen
