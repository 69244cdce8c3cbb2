#include "src/posterior/coordinates.h"

#include <cmath>
#include <numeric>

#include "felsen/ad/ops.h"
#include "src/posterior/evaluation.h"
#include "src/support/limits.h"

namespace felsen {
namespace {

using ad::Value;
using ad::Values;

/// Where a search stops. The likelihood is flat beyond them.
constexpr double kLongestBranch = 100;
constexpr double kLargestRate = 1e6;
constexpr double kWidestFactor = 1e9;

Link sampling_link(Interval range, double unit) {
  if (std::isinf(range.low)) return {Link::kLinear, range, unit};
  return {std::isinf(range.high) ? Link::kExponential : Link::kLogistic, range};
}

/// For a parameter other than the lengths and the heights.
Link search_link(const Parameter& parameter, double value, Interval range, double unit) {
  switch (parameter.domain) {
    case Domain::kReal:
      return {Link::kLinear, range, unit};
    case Domain::kProportion:
      return {Link::kLinear, range & Interval{0, std::max(value, 1 - 1e-6)}};
    case Domain::kFraction:
      return {Link::kLinear, range & Interval{std::min(value, 1 / kWidestFactor), 1}};
    case Domain::kPositive:
      range = range & (base_name(parameter) == "shape"
                           ? Interval{std::min(value, 2 * limits::kSmallestShape),
                                      std::max(value, limits::kLargestShape / 10)}
                           : Interval{value / kWidestFactor, value * kWidestFactor});
      return {Link::kSoft, range, range.low};
    default:
      return {Link::kSoft, range & Interval{0, std::max(value, kLargestRate)}, 0.01};
  }
}

}  // namespace

RatioTransform ratio_transform_of(const Posterior& posterior) {
  const Parameter& heights = posterior.parameters.list()[0];
  std::vector<Interval> limits;
  for (std::size_t i = 0; i < heights.values.size(); ++i) {
    Interval range = posterior.range_of(0, i);
    if (!posterior.height_cells.empty() && !heights.is_fixed(i)) {
      const Interval within = range & posterior.height_cells[i];
      if (within.low < within.high) range = within;
    }
    limits.push_back(heights.is_fixed(i) ? range & Interval{heights.values[i], heights.values[i]}
                                         : range);
  }
  return {posterior.time_tree.value(), std::move(limits)};
}

Coordinates::Coordinates(const Posterior& posterior, Purpose purpose)
    : posterior_(posterior),
      purpose_(purpose),
      entries_([this](const Values& x) { return Values{ad::concat(point_at(x[0]).values)}; }),
      figures_([this](const Values& x) {
        const auto [values, log_jacobian] = point_at(x[0]);
        return Values{posterior_.log_prior(values), log_jacobian,
                      sum(posterior_.likelihood_values(values)[0])};
      }),
      density_(posterior.data, posterior.topology,
               posterior.likelihood_parameters(posterior.parameters), [this](const Value& x) {
                 const auto [values, log_jacobian] = point_at(x);
                 const Value log_prior = posterior_.log_prior(values);
                 return ChainRule::Image{
                     posterior_.likelihood_values(values),
                     purpose_ == Purpose::kSampling ? log_prior + log_jacobian : log_prior};
               }) {
  const Parameters& parameters = posterior.parameters;
  std::vector<bool> is_held;
  for (const Parameter& parameter : parameters.list()) {
    offsets_.push_back(std::ssize(plain_));
    plain_.insert(plain_.end(), parameter.values.begin(), parameter.values.end());
    for (std::size_t i = 0; i < parameter.values.size(); ++i) {
      is_held.push_back(parameter.is_fixed(i));
    }
  }
  if (posterior.time_tree) {
    ratios_ = ratio_transform_of(posterior);
    std::ranges::copy(ratios_->ratios(parameters["heights"]), plain_.begin());
  }
  if (purpose == Purpose::kSampling && parameters.find("rate_sigma")) {
    const std::size_t position = posterior.position_of("branch_rates");
    const Parameter& rates = parameters.list()[position];
    const double sigma = parameters["rate_sigma"][0];
    has_standard_scores_ = rates.fixed.empty() && !posterior.has_prior(position);
    for (std::size_t i = 0; has_standard_scores_ && i < rates.values.size(); ++i) {
      plain_[offsets_[position] + i] = std::log(rates.values[i]) / sigma + sigma / 2;
    }
  }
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

void Coordinates::add_shares(Shares shares, std::vector<bool>& is_held) {
  if (shares.places.empty()) return;
  const auto largest = std::ranges::max_element(shares.places, {},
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
  std::size_t partition = 0;
  for (std::size_t position = 0; position < offsets_.size(); ++position) {
    const Parameter& parameter = posterior_.parameters.list()[position];
    if (base_name(parameter) == "relative_rate") {
      const double weight = posterior_.data.site_count(partition++);
      if (!parameter.is_free()) continue;
      relative_rates.places.push_back(offsets_[position]);
      relative_rates.weights.push_back(weight);
    } else if (posterior_.is_simplex(position)) {
      Shares own;
      for (std::size_t i = 0; i < parameter.values.size(); ++i) {
        if (!parameter.is_fixed(i)) own.places.push_back(offsets_[position] + i);
      }
      own.weights.assign(own.places.size(), 1);
      add_shares(std::move(own), is_held);
    }
  }
  add_shares(std::move(relative_rates), is_held);
}

Link Coordinates::link_for(std::size_t position, std::size_t entry) const {
  const Parameter& parameter = posterior_.parameters.list()[position];
  const double value = plain_[offsets_[position] + entry];
  const bool is_height = ratios_ && position == 0;
  const double root = ratios_ ? posterior_.parameters["heights"].back() : 1;
  const double unit = parameter.name == "growth_rate" ? 1 / root : 1;
  Interval range = is_height ? ratios_->range_of(entry) : posterior_.range_of(position, entry);
  if (posterior_.is_simplex(position) || base_name(parameter) == "relative_rate") {
    range = {0, kInfinity};
  }
  if (has_standard_scores_ && parameter.name == "branch_rates") range = {};

  if (purpose_ == Purpose::kSampling) return sampling_link(range, unit);
  if (position > 0) return search_link(parameter, value, range, unit);
  if (!is_height) {
    return {Link::kSquare, range & Interval{0, std::max(value, kLongestBranch)},
            std::sqrt(0.1 / posterior_.data.site_count())};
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
    const Value order = ad::arange(std::ssize(shares.places));
    const Value is_free = order < std::ssize(shares.places) - 1;
    const Value taken = where(is_free, log1p(odds), 0.0);
    const Value log_factors = log(shares.total / ad::tensor(shares.weights)) -
                              sum(where(order <= expand_dims(order, 1), taken, 0.0), 1);
    plain = scatter(std::move(plain), places, odds * exp(log_factors));
    log_jacobian = log_jacobian + sum(where(is_free, log_factors - taken, 0.0));
  }
  Values values;
  for (std::size_t position = 0; position < offsets_.size(); ++position) {
    const std::int64_t size = std::ssize(posterior_.parameters.list()[position].values);
    std::vector<std::int64_t> places(size);
    std::iota(places.begin(), places.end(), offsets_[position]);
    values.push_back(gather(plain, ad::indices(places)));
  }
  if (ratios_) {
    values[0] = ratios_->heights(values[0]);
    log_jacobian = log_jacobian + ratios_->log_jacobian(values[0]);
  }
  if (has_standard_scores_) {
    Value& rates = values[posterior_.position_of("branch_rates")];
    const Value& sigma = values[posterior_.position_of("rate_sigma")];
    const Value log_rates = sigma * (rates - 0.5 * sigma);
    rates = exp(log_rates);
    log_jacobian = log_jacobian + sum(log_rates + log(sigma));
  }
  return {std::move(values), log_jacobian};
}

Parameters Coordinates::parameters(std::span<const double> x) const {
  const Value all = entries(ad::tensor({x.begin(), x.end()}));
  Parameters at = posterior_.parameters;
  for (std::size_t position = 0; position < offsets_.size(); ++position) {
    Parameter& parameter = at.list()[position];
    for (std::size_t i = 0; i < parameter.values.size(); ++i) {
      if (!parameter.is_fixed(i)) parameter.values[i] = all.doubles()[offsets_[position] + i];
    }
  }
  return at;
}

Coordinates::Description Coordinates::describe(std::span<const double> x) const {
  const Values figures = figures_({ad::tensor({x.begin(), x.end()})});
  return {parameters(x), figures[0].item(), figures[1].item(), figures[2].item()};
}

double Coordinates::log_density(std::span<const double> x, std::span<double> gradient) const {
  const auto [log_likelihood, extra] = density_.gradient(x, gradient);
  return log_likelihood + extra;
}

void Coordinates::choose_idle_ratios(std::span<double> x) const {
  const auto is_ratio_on_floor = [&](const Axis& axis) {
    return axis.position == 0 && x[&axis - axes_.data()] == 0;
  };
  if (!ratios_ || std::ranges::none_of(axes_, is_ratio_on_floor)) return;
  Posterior here = posterior_;
  here.parameters = parameters(x);
  const PosteriorEvaluation slopes = evaluate(here, {.gradient = true}, true);
  std::vector<double> total = slopes.gradient["heights"];
  std::ranges::transform(total, slopes.prior_gradient.value()["heights"], total.begin(),
                         std::plus());

  std::vector<double> ratios(total.size());
  for (std::size_t i = 0; i < axes_.size() && axes_[i].position == 0; ++i) {
    ratios[axes_[i].entry] = x[i];
  }
  ratios_->choose_idle_ratios(ratios, here.parameters["heights"], std::move(total));
  for (std::size_t i = 0; i < axes_.size() && axes_[i].position == 0; ++i) {
    x[i] = ratios[axes_[i].entry];
  }
}

}  // namespace felsen
