#include "src/analyses/date/estimates.h"

#include <algorithm>
#include <cmath>

#include "src/analyses/posterior/identifiability.h"
#include "src/analyses/sample/default_priors.h"

namespace felsen {
namespace {

/// A standard error that allows a larger one says only that the data do not tell.
constexpr double kWidestFactor = 100;

struct Quantiles {
  template <class List>
  explicit Quantiles(List draws) {
    std::ranges::sort(draws);
    const auto at = [&](double share) {
      return draws[std::lround(share * static_cast<double>(draws.size() - 1))];
    };
    median = at(0.5);
    interval = {at(0.025), at(0.975)};
  }

  double median;
  Interval interval;
};

/// The substitution models were fitted without theirs.
void add_default_priors_of_time(JointModel& model) {
  const auto given = std::ssize(model.priors);
  add_default_priors(model);
  const auto is_of_models = [&](const Prior& prior) {
    return model.likelihood.model_parameters().find(model.table[prior.target.position].name) !=
           nullptr;
  };
  model.priors.erase(std::remove_if(model.priors.begin() + given, model.priors.end(), is_of_models),
                     model.priors.end());
}

}  // namespace

Dating summarize_times(const TimeChain& chain, const TimeStart& start, TimeDraws draws,
                       PosteriorOptions options) {
  Genealogy& genealogy = draws.genealogy;
  std::vector<Interval> heights;
  for (int node = 0; node <= genealogy.root(); ++node) {
    const Quantiles own(draws.heights[node]);
    const bool is_exact = node < genealogy.tips() && !start.tips[node].is_free &&
                          start.tips[node].dated->low == start.tips[node].dated->high;
    heights.push_back(is_exact ? *start.tips[node].dated : own.interval);
    genealogy.nodes[node].height = is_exact ? heights.back().low : own.median;
  }
  // The draws are floats, whose rounding may have crossed an exact date.
  for (const int node : genealogy.inner_nodes()) {
    genealogy.nodes[node].height = std::max(genealogy.nodes[node].height, genealogy.floor_of(node));
  }
  std::map<std::string, std::vector<Interval>> intervals;
  for (const auto& [name, values] : chain.parameters().values()) {
    const Parameter& parameter = *chain.model().parameters.find(name);
    options.values[name] = values;
    for (std::size_t i = 0; parameter.is_free() && i < values.size(); ++i) {
      const Quantiles own(parameter.is_fixed(i) ? std::vector{values[i]}
                                                : draws.entries.at(parameter.label(i)));
      options.values[name][i] = own.median;
      intervals[name].push_back(own.interval);
    }
  }
  options.tree_prior = chain.model().time_model.value().completed_tree_prior();

  std::vector<int> numbers;
  JointModel model = model_on(chain.model().likelihood, genealogy, start.present, options, numbers);
  hold_undetermined(model, {});
  add_default_priors_of_time(model);
  std::vector<double> dates(numbers.size());
  std::vector<Interval> date_intervals(numbers.size());
  std::vector<double> substitutions(genealogy.root());
  const auto branch_rates = model.table.first_with(Role::kBranchRates);
  const CountModel clock = ParameterMoves(model).clock();
  for (int node = 0; node <= genealogy.root(); ++node) {
    dates[numbers[node]] = start.present - genealogy.nodes[node].height;
    date_intervals[numbers[node]] = {start.present - heights[node].high,
                                     start.present - heights[node].low};
    if (node == genealogy.root()) break;
    const auto& [count, sites, name] = genealogy.nodes[node].changes;
    const double whole = genealogy.duration(node);
    substitutions[numbers[node]] =
        count / sites * (whole > 0 ? model.tree.lengths()[numbers[node]] / whole : 1);
    if (!branch_rates) continue;
    model.parameters.list()[*branch_rates].values[numbers[node]] =
        (count + clock.shape) / (clock.rate * sites * whole + clock.shape);
  }
  const double youngest = model.time_tree.value().present().value();
  for (const int node : model.time_tree.value().internal_nodes()) {
    intervals[model.heights().name].push_back(
        {youngest - date_intervals[node].high, youngest - date_intervals[node].low});
  }
  std::vector<double>& root_dates = draws.entries["root_date"];
  for (const double height : draws.heights.back()) root_dates.push_back(start.present - height);
  Tree tree = model.tree;
  return {std::move(model).finish(), std::move(tree),           std::move(substitutions),
          std::move(dates),          std::move(date_intervals), std::move(intervals),
          std::move(draws.entries)};
}

void add_intervals_of_models(const Fit& fitted, Dating& dating) {
  const Parameters errors = fitted.standard_errors.value_or(Parameters());
  for (const Parameter& own : errors.list()) {
    for (std::size_t i = 0; i < own.values.size(); ++i) {
      const double value = fitted.parameters[own.name][i];
      const double factor = std::exp(1.96 * own.values[i] / value);
      const Interval limits = Interval{value / factor, value * factor} & range_of(own.domain);
      dating.intervals[own.name].push_back(factor < kWidestFactor ? limits : Interval());
    }
  }
}

}  // namespace felsen
