#include "src/analyses/posterior/coordinates.h"

#include <cmath>
#include <numeric>

#include "felsen/ad/ops.h"
#include "src/analyses/posterior/evaluation.h"

namespace felsen {
namespace {

using ad::Value;
using ad::Values;

/// Where the optimiser stops. The likelihood is flat beyond them.
constexpr double kLongestBranch = 100;
constexpr double kLargestRate = 1e6;
constexpr double kWidestFactor = 1e9;

Link sampling_link(Interval range, double unit) {
  if (std::isinf(range.low)) return {Link::kLinear, range, unit};
  return {std::isinf(range.high) ? Link::kExponential : Link::kLogistic, range};
}

/// For a parameter other than the lengths and the heights.
Link optimizing_link(const Declaration& parameter, double value, Interval range, double unit) {
  switch (parameter.domain) {
    case Domain::kReal:
      return {Link::kLinear, range, unit};
    case Domain::kProportion:
      return {Link::kLinear, range & Interval{0, std::max(value, 1 - 1e-6)}};
    case Domain::kFraction:
      return {Link::kLinear, range & Interval{std::min(value, 1 / kWidestFactor), 1}};
    case Domain::kPositive:
      range = range & (parameter.tried ? Interval{std::min(value, parameter.tried->low),
                                                  std::max(value, parameter.tried->high)}
                                       : Interval{value / kWidestFactor, value * kWidestFactor});
      return {Link::kSoft, range, range.low};
    default:
      return {Link::kSoft,
              range & Interval{0, std::max(value,
                                           parameter.tried ? parameter.tried->high : kLargestRate)},
              std::max(0.01, parameter.limits.low)};
  }
}

/// An entry that needs a prior of its own stands for itself.
std::size_t first_score_of(const JointModel& model, std::size_t position) {
  return model.table[position].needs_one_prior ? 1 : 0;
}

}  // namespace

RatioTransform ratio_transform_of(const JointModel& model) {
  const Parameter& heights = model.heights();
  std::vector<Interval> limits;
  for (std::size_t i = 0; i < heights.values.size(); ++i) {
    Interval range = model.range_of(0, i);
    if (!model.height_limits.empty() && !heights.is_fixed(i)) {
      const Interval within = range & model.height_limits[i];
      if (within.low < within.high) range = within;
    }
    limits.push_back(heights.is_fixed(i) ? range & Interval{heights.values[i], heights.values[i]}
                                         : range);
  }
  return {model.time_tree.value(), std::move(limits)};
}

Coordinates::Coordinates(const JointModel& model, Purpose purpose)
    : model_(model),
      purpose_(purpose),
      free_entries_(
          [this](const Values& x) { return Values{free_entries_of(point_at(x[0]).values)}; }),
      description_([this](const Values& x) {
        const auto [values, log_jacobian] = point_at(x[0]);
        return Values{free_entries_of(values), model_.log_prior(values), log_jacobian,
                      sum(model_.likelihood_values(values)[0])};
      }),
      slopes_of_lengths_([this](const Values& arguments) {
        return ad::grad([&](const Values& x) {
          return sum(model_.likelihood_values(point_at(x[0]).values)[0] * arguments[1]);
        })({arguments[0]});
      }),
      log_density_(differentiated([this](const Value& x) {
        const auto [values, log_jacobian] = point_at(x);
        const Value total = model_.log_likelihood(values) + model_.log_prior(values);
        return purpose_ == Purpose::kSampling ? total + log_jacobian : total;
      })) {
  const Parameters& parameters = model.parameters;
  std::vector<bool> is_held;
  for (const Parameter& parameter : parameters.list()) {
    offsets_.push_back(std::ssize(is_held));
    for (std::size_t i = 0; i < parameter.values.size(); ++i) {
      is_held.push_back(parameter.is_fixed(i));
    }
  }
  choose_plain_numbers();
  add_all_shares(is_held);

  for (std::size_t position = 0; position < offsets_.size(); ++position) {
    for (std::size_t entry = 0; entry < parameters.list()[position].values.size(); ++entry) {
      const std::size_t place = offsets_[position] + entry;
      if (is_held[place]) continue;
      Link link = link_for(position, entry);
      if (link.range.low == link.range.high) continue;
      if (purpose == Purpose::kCurvature) {
        link = {Link::kLinear, link.range, link.kind == Link::kLinear ? link.unit : 1};
      }
      axes_.push_back({position, entry, link});
      start_.push_back(link.coordinate_of(plain_[place]));
    }
  }
}

void Coordinates::choose_plain_numbers() {
  const std::vector<Parameter>& list = model_.parameters.list();
  plain_ = model_.parameters.entries();
  if (model_.time_tree) {
    ratios_ = ratio_transform_of(model_);
    std::ranges::copy(ratios_->ratios(model_.heights().values), plain_.begin());
  }
  for (std::size_t position = 0; purpose_ == Purpose::kSampling && position < list.size();
       ++position) {
    const std::optional<StandardScores>& scores = model_.table[position].standard_scores;
    if (!scores) continue;
    const std::size_t partner = model_.table.partner_of(position);
    const auto is_on_scores = [&](const Prior& prior) {
      return prior.target.position == partner &&
             prior.target.first + prior.target.count > first_score_of(model_, partner);
    };
    if (has_fixed_entry(list[partner]) || std::ranges::any_of(model_.priors, is_on_scores))
      continue;
    spreads_.push_back(position);
    std::ranges::copy(scores->scores(list[partner].values, list[position].values[0]),
                      plain_.begin() + offsets_[partner]);
  }
}

void Coordinates::add_shares(Shares shares, std::vector<bool>& is_held) {
  if (shares.places.empty()) return;
  const auto largest = std::ranges::max_element(
      shares.places.begin() + (shares.keeps_first ? 1 : 0), shares.places.end(), {},
      [&](std::int64_t place) { return plain_[place]; });
  std::swap(shares.weights[largest - shares.places.begin()], shares.weights.back());
  std::swap(*largest, shares.places.back());
  if (plain_[shares.places.back()] == 0) {
    for (const std::int64_t place : shares.places) is_held[place] = true;
    return;
  }
  for (std::size_t i = shares.places.size(); i-- > 0;) {
    const double share = shares.weights[i] * plain_[shares.places[i]];
    plain_[shares.places[i]] = shares.total > 0 ? share / shares.total : 1;
    shares.total += share;
  }
  is_held[shares.places.back()] = true;
  shares_.push_back(std::move(shares));
}

void Coordinates::add_all_shares(std::vector<bool>& is_held) {
  Shares relative_rates;
  for (std::size_t position = 0; position < offsets_.size(); ++position) {
    const Parameter& parameter = model_.parameters.list()[position];
    if (const auto& row = model_.table[position]; row.role == Role::kRelativeRate) {
      if (!parameter.is_free()) continue;
      relative_rates.places.push_back(offsets_[position]);
      relative_rates.weights.push_back(model_.site_count(row.partition.value()));
    } else if (model_.is_simplex(position)) {
      Shares own;
      for (std::size_t i = 0; i < parameter.values.size(); ++i) {
        if (!parameter.is_fixed(i)) own.places.push_back(offsets_[position] + i);
      }
      own.keeps_first = row.parts_last_share_first && !has_fixed_entry(parameter);
      if (own.keeps_first) std::ranges::rotate(own.places, own.places.end() - 1);
      own.weights.assign(own.places.size(), 1);
      add_shares(std::move(own), is_held);
    }
  }
  add_shares(std::move(relative_rates), is_held);
}

Link Coordinates::link_for(std::size_t position, std::size_t entry) const {
  const ParameterTable::Row& parameter = model_.table[position];
  const double value = plain_[offsets_[position] + entry];
  const bool is_height = ratios_ && position == 0;
  const double root = ratios_ ? model_.heights().values.back() : 1;
  const double unit = parameter.role == Role::kGrowth ? 1 / root : 1;
  Interval range = is_height ? ratios_->range_of(entry) : model_.range_of(position, entry);
  if (model_.is_simplex(position) || parameter.role == Role::kRelativeRate) {
    range = {0, kInfinity};
  }
  for (const std::size_t spread : spreads_) {
    if (position == model_.table.partner_of(spread) && entry >= first_score_of(model_, position))
      range = {};
  }

  if (purpose_ == Purpose::kSampling) return sampling_link(range, unit);
  if (position > 0) return optimizing_link(parameter, value, range, unit);
  if (!is_height) {
    return {Link::kSquare, range & Interval{0, std::max(value, kLongestBranch)},
            std::sqrt(0.1 / model_.site_count())};
  }
  if (entry + 1 < parameter.values.size()) return {Link::kLinear, range};
  return {Link::kSoft, range & Interval{0, root * kLargestRate}, root / 100};
}

Value Coordinates::plain_at(const Value& x, Value& log_jacobian) const {
  Value plain = ad::tensor(plain_);
  for (int kind = 0; kind < Link::kKinds; ++kind) {
    std::vector<Link> links;
    std::vector<std::int64_t> sources;
    std::vector<std::int64_t> places;
    for (std::size_t i = 0; i < axes_.size(); ++i) {
      if (axes_[i].link.kind != kind) continue;
      links.push_back(axes_[i].link);
      sources.push_back(static_cast<std::int64_t>(i));
      places.push_back(offsets_[axes_[i].position] + axes_[i].entry);
    }
    if (links.empty()) continue;
    const Linked linked = apply_links(links, gather(x, ad::indices(sources)));
    plain = scatter(std::move(plain), ad::indices(places), linked.numbers);
    log_jacobian = log_jacobian + linked.log_jacobian;
  }
  return plain;
}

Coordinates::Point Coordinates::point_at(const Value& x) const {
  Value log_jacobian = 0.0;
  Value plain = plain_at(x, log_jacobian);
  for (const Shares& shares : shares_) {
    const Value places = ad::indices(shares.places);
    const Value odds = gather(plain, places);
    const Value is_free = ad::arange(std::ssize(shares.places)) < std::ssize(shares.places) - 1;
    const Value taken = where(is_free, log1p(odds), 0.0);
    const Value log_factors = log(shares.total / ad::tensor(shares.weights)) - cumsum(taken);
    plain = scatter(std::move(plain), places, odds * exp(log_factors));
    log_jacobian = log_jacobian + sum(where(is_free, log_factors - taken, 0.0));
  }
  // A parameter that is wholly fixed stays a constant, so that nothing is differentiated in it.
  Values values;
  for (const Parameter& parameter : model_.parameters.list()) {
    const std::int64_t first = offsets_[values.size()];
    values.push_back(parameter.is_free() ? slice(plain, first, first + std::ssize(parameter.values))
                                         : ad::tensor(parameter.values));
  }
  if (ratios_ && model_.heights().is_free()) {
    values[0] = ratios_->heights(values[0]);
    log_jacobian = log_jacobian + ratios_->log_jacobian(values[0]);
  }
  for (const std::size_t spread : spreads_) {
    Value& partner = values[model_.table.partner_of(spread)];
    const auto image = model_.table[spread].standard_scores.value().values(partner, values[spread]);
    partner = image.values;
    log_jacobian = log_jacobian + image.log_jacobian;
  }
  return {std::move(values), log_jacobian};
}

Value Coordinates::free_entries_of(const Values& values) const {
  std::vector<std::int64_t> places;
  for (std::size_t position = 0; position < offsets_.size(); ++position) {
    const Parameter& parameter = model_.parameters.list()[position];
    for (std::int64_t i = 0; i < std::ssize(parameter.values); ++i) {
      if (!parameter.is_fixed(i)) places.push_back(offsets_[position] + i);
    }
  }
  return gather(ad::concat(values), ad::indices(places));
}

Parameters Coordinates::parameters(std::span<const double> x) const {
  Parameters at = model_.parameters;
  at.set_free_entries(free_entries(ad::tensor({x.begin(), x.end()})).doubles());
  return at;
}

Coordinates::Description Coordinates::describe(std::span<const double> x) const {
  const Values all = description_({ad::tensor({x.begin(), x.end()})});
  Description description{model_.parameters, all[1].item(), all[2].item(), all[3].item()};
  description.parameters.set_free_entries(all[0].doubles());
  return description;
}

std::vector<double> Coordinates::slopes_of_lengths(const std::vector<double>& x,
                                                   const std::vector<double>& weights) const {
  return slopes_of_lengths_({ad::tensor(x), ad::tensor(weights)})[0].to_vector();
}

void Coordinates::choose_idle_ratios(std::span<double> x) const {
  const auto is_ratio_on_floor = [&](const Axis& axis) {
    return axis.position == 0 && x[&axis - axes_.data()] == 0;
  };
  if (!ratios_ || std::ranges::none_of(axes_, is_ratio_on_floor)) return;
  const Parameters here = parameters(x);
  std::vector<double> total = slopes_in_heights(here, [&](const Values& values) {
    return model_.log_likelihood(values) + model_.log_prior(values);
  });
  std::vector<double> ratios(total.size());
  for (std::size_t i = 0; i < axes_.size() && axes_[i].position == 0; ++i) {
    ratios[axes_[i].entry] = x[i];
  }
  ratios_->choose_idle_ratios(ratios, here.list()[0].values, std::move(total));
  for (std::size_t i = 0; i < axes_.size() && axes_[i].position == 0; ++i) {
    x[i] = ratios[axes_[i].entry];
  }
}

}  // namespace felsen
