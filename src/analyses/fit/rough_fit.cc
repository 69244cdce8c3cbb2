#include "src/analyses/fit/rough_fit.h"

#include <algorithm>
#include <ranges>

#include "src/analyses/fit/criteria.h"
#include "src/analyses/fit/mode.h"
#include "src/analyses/fit/start.h"
#include "src/analyses/monitoring.h"
#include "src/analyses/posterior/identifiability.h"
#include "src/likelihood/whole_likelihood.h"

namespace felsen {

RoughFit rough_fit(const Likelihood& likelihood, const Tree& tree, const PosteriorOptions& model,
                   Effort effort, const Monitor& monitor) {
  JointModel joint(likelihood, tree, model);
  hold_undetermined(joint, {});
  double value = 0;
  if (effort == Effort::kOnlyEvaluate) {
    value = likelihood.evaluate(joint.topology, joint.parameters).log_likelihood;
  } else {
    choose_start(joint, {.is_cancelled = monitor.is_cancelled});
    const MaximizeOptions options{
        .tolerance = 0.03, .most_iterations = 1000, .goes_on = [&](std::size_t, double) {
          return !is_cancelled(monitor);
        }};
    value = effort == Effort::kNearestPeak ? maximize_locally(joint, options).value
                                           : find_mode_of_models(joint, options).value;
  }
  const std::vector<Parameter>& all = joint.parameters.list();
  return {joint.tree_at(joint.parameters), Parameters({all.begin() + 1, all.end()}), value,
          criteria_of(value, count_free_parameters(joint), joint.site_count())};
}

PosteriorOptions starting_from(const Parameters& estimates, const Likelihood& likelihood,
                               PosteriorOptions model) {
  std::map<std::string_view, const std::vector<double>*> by_name;
  for (const Parameter& estimate : estimates.list()) by_name[estimate.name] = &estimate.values;
  for (const auto& row : WholeLikelihood::of(likelihood)->table().rows() | std::views::drop(1)) {
    const auto found = by_name.find(row.name);
    if (found == by_name.end() || row.is_held) continue;
    const std::vector<double>& values = *found->second;
    const auto is_allowed = [&](double value) { return row.limits.contains(value); };
    if (values.size() == row.values.size() && row.allows(values) &&
        std::ranges::all_of(values, is_allowed)) {
      model.values[row.name] = values;
    }
  }
  return model;
}

}  // namespace felsen
