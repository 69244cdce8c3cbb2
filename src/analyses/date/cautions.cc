#include "src/analyses/date/cautions.h"

#include <algorithm>
#include <cmath>

#include "felsen/ad/value.h"
#include "src/analyses/monitoring.h"
#include "src/likelihood/whole_likelihood.h"
#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

/// A rate whose interval spans a larger factor says next to nothing.
constexpr double kWidestRates = 10;
constexpr double kFewestEffectiveDraws = 50;

std::string rate_name() { return declare_clock_rate().name; }

/// `test` judges each prior on the rate.
template <class Test>
bool is_scale_given(const PosteriorOptions& model, const Test& test) {
  const auto says_so = [&](const auto& prior) {
    return prior.first == rate_name() && test(prior.second);
  };
  return !model.calibrations.empty() || std::ranges::count(model.fixed, rate_name()) > 0 ||
         std::ranges::any_of(model.priors, says_so);
}

std::string without_signal(const DateOptions& options, bool is_scale_set) {
  return std::string("the dates show no temporal signal") +
         (is_scale_set ? " that agrees with the rate or the calibrations" : "") +
         ", so all estimates of time are guesses; " +
         (is_scale_set                          ? "a calibration is an age, not a year"
          : options.root.kind == Rooting::kBest ? "give a narrow prior on clock_rate"
                                                : "the root may be at fault, so try the best one");
}

void remove_early_limits(Dating& dating) {
  for (int node = 0; node <= dating.tree.root(); ++node) {
    if (!dating.tree.is_tip(node)) dating.date_intervals[node].low = -kInfinity;
  }
  for (Interval& height : dating.intervals.at(dating.posterior.parameters().list()[0].name))
    height.high = kInfinity;
}

void remove_all_limits(Dating& dating) {
  for (int node = 0; node <= dating.tree.root(); ++node) {
    if (!dating.tree.is_tip(node) || dating.tip_dates.contains(dating.tree.labels()[node]))
      dating.date_intervals[node] = {};
  }
  for (auto& [name, intervals] : dating.intervals) std::ranges::fill(intervals, Interval());
  dating.draws.clear();
}

}  // namespace

Interval require_dates(const Likelihood& likelihood, const DateRanges& dates,
                       const PosteriorOptions& model) {
  const std::vector<std::string>& taxa = likelihood.partitions()[0].patterns.taxa();
  if (taxa.size() < 3) fail("date needs three sequences or more");
  if (WholeLikelihood::of(likelihood)->uses_marks())
    fail("date takes no model with marked branches");
  Interval middles{kInfinity, -kInfinity};
  for (const std::string& name : taxa) {
    const auto own = dates.find(name);
    if (own == dates.end()) continue;
    const auto [low, high] = own->second;
    if (!(low <= high && std::isfinite(high - low)))
      fail("the dates of {} are no range", shown(name));
    middles = {std::min(middles.low, (low + high) / 2), std::max(middles.high, (low + high) / 2)};
  }
  if (middles.low > middles.high) fail("no tip has a date");
  if (middles.low == middles.high &&
      !is_scale_given(model, [](const Distribution&) { return true; })) {
    fail(
        "all tips have one date, so rate and time cannot be told apart; give a prior on "
        "clock_rate, or a calibration");
  }
  if (std::ranges::count(model.fixed, rate_name()) > 0 && !model.values.contains(rate_name())) {
    fail("{} is fixed, but has no value", rate_name());
  }
  if (!TimeModel(model, 2, {1}).tree_density().is_coalescent) {
    for (const std::string& name : taxa) {
      const auto own = dates.find(name);
      if (own != dates.end() && own->second.low == middles.high && own->second.high == middles.low)
        continue;
      fail("{} needs one exact date for all tips, unlike {}; use a coalescent",
           model.tree_prior.value().model, shown(name));
    }
  }
  return middles;
}

void warn_of_dates(const std::vector<std::string>& tips, const DateRanges& dates,
                   const Warn& warn) {
  std::vector<std::string> undated;
  std::vector<double> years;
  for (const std::string& name : tips) {
    const auto own = dates.find(name);
    if (own == dates.end()) {
      undated.push_back(name);
    } else if (const auto [low, high] = own->second;
               low == high && low == std::floor(low) && low > 1000) {
      years.push_back(low);
    }
  }
  if (!undated.empty()) {
    tell(warn, "no date was found for {} of the {} tips, so it is estimated: {}", undated.size(),
         tips.size(), shown_list(undated));
  }
  constexpr double kFewYears = 20;
  const double span = years.empty() ? 0 : std::ranges::max(years) - std::ranges::min(years);
  if (years.size() + undated.size() == tips.size() && span > 0 && span < kFewYears) {
    tell(warn,
         "all dates are whole years, and stand for 1 January; {:.0f}-XX-XX is any day of that year",
         years[0]);
  }
}

bool has_scale(const PosteriorOptions& model, double rate) {
  return is_scale_given(model, [&](const Distribution& prior) {
    const auto on_log_scale = [&](double x) {
      return prior.log_density(ad::tensor({x})).item() + std::log(x);
    };
    return std::max(on_log_scale(rate * kWidestRates), on_log_scale(rate / kWidestRates)) <
           on_log_scale(rate) - 1;
  });
}

bool is_rate_bounded(const Dating& dating, std::size_t dates) {
  const auto rates = dating.intervals.find(rate_name());
  return (rates == dating.intervals.end() ||
          rates->second[0].high < kWidestRates * rates->second[0].low) &&
         4 * dating.outliers.size() < dates;
}

void add_cautions(const DatingFacts& facts, const DateRanges& dates, const DateOptions& options,
                  Dating& dating, const Monitor& monitor) {
  const auto note = [&](const std::string& text) {
    tell(monitor.warn, "{}", text);
    dating.notes.push_back(to_upper(text.front()) + text.substr(1) + ".");
  };
  const double rate = dating.posterior.parameters()[rate_name()][0];
  const bool is_scale_set = has_scale(options.model, rate);
  const bool has_mixed = facts.effective_size >= kFewestEffectiveDraws;
  if (!has_mixed && is_cancelled(monitor)) {
    dating.has_signal = false;
    remove_all_limits(dating);
  } else if (!dating.has_signal) {
    remove_early_limits(dating);
    note(without_signal(options, is_scale_set));
  } else if (!has_mixed) {
    note(
        fmt::format("the chain has mixed poorly, with {:.0f} effective draws, so the intervals may "
                    "be too narrow",
                    facts.effective_size));
  }
  if (is_cancelled(monitor)) {
    note(has_mixed
             ? "the run was interrupted, and its estimates are rough"
             : "the run was interrupted too early for intervals, and its estimates are guesses");
  }
  const double slope =
      facts.has_sloping_line && dating.root_to_tip ? dating.root_to_tip->slope : rate;
  if (is_scale_given(options.model, [](const Distribution&) { return true; }) &&
      std::max(slope / rate, rate / slope) > 2) {
    note(fmt::format(
        "the rate is {:.2g} with your prior or calibrations, but the dates alone suggest {:.2g}",
        rate, slope));
  }
  const double youngest = std::ranges::max(dating.dates);
  if (!options.model.calibrations.empty() &&
      std::abs(youngest - facts.present) > 1e-3 * (youngest - dating.dates.back())) {
    note(
        fmt::format("calibrations count back from {:.2f}, the latest trusted date; heights, and "
                    "sample, count from the youngest tip, at {:.2f}",
                    facts.present, youngest));
  }

  std::vector<std::string> capped;
  for (int node = 0; node < dating.tree.root(); ++node) {
    const std::string& name = dating.tree.labels()[node];
    const auto [low, high] = dating.date_intervals[node];
    const bool is_outlier = std::ranges::count(dating.outliers, name) > 0;
    if (!dating.tree.is_tip(node) || (!is_outlier && dates.contains(name))) continue;
    if (std::isfinite(high) && facts.latest - high < 0.05 * (high - low)) capped.push_back(name);
    if (!is_outlier) continue;
    tell(monitor.warn, "{}: the date {:.2f} is set aside, since the sequences give {:.2f}{}", name,
         (dates.at(name).low + dates.at(name).high) / 2, dating.dates[node],
         std::isfinite(high) ? fmt::format(" ({:.2f} to {:.2f})", low, high) : "");
  }
  if (!capped.empty()) {
    note(fmt::format(
        "an estimated date is at most {:.2f}, which may be too early for {}; give a span",
        facts.latest, shown_list(capped)));
  }
}

}  // namespace felsen
