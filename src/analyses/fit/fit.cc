#include "felsen/fit.h"

#include <map>

#include "src/analyses/branch_support/interchanges.h"
#include "src/analyses/fit/criteria.h"
#include "src/analyses/fit/mode.h"
#include "src/analyses/fit/standard_errors.h"
#include "src/analyses/fit/start.h"
#include "src/analyses/monitoring.h"
#include "src/analyses/posterior/evaluation.h"
#include "src/analyses/posterior/identifiability.h"
#include "src/likelihood/blank_results.h"
#include "src/likelihood/evaluation.h"
#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

/// With more free entries than this, each counted once per class, standard errors must be asked
/// for.
constexpr std::size_t kMostForStandardErrors = 500;

void add_standard_errors(Fit& fitted, const FitOptions& options, const Monitor& monitor) {
  const std::size_t free = fitted.parameters.free_entries().size();
  if (!options.standard_errors.value_or(true)) return;
  const WholeLikelihood& whole = *WholeLikelihood::of(fitted.posterior.likelihood());
  int classes = 1;
  for (std::size_t i = 0; i < whole.partitions().size(); ++i)
    classes = std::max(classes, whole.part(i).model().classes());
  if (!fitted.converged) {
    fitted.notes.emplace_back("There are no standard errors, since the fit has not converged.");
  } else if (free * classes > kMostForStandardErrors && !options.standard_errors.has_value()) {
    fitted.notes.push_back(
        fmt::format("With {} free entries{}, standard errors are left out unless standard_errors "
                    "are asked for.",
                    free, classes > 1 ? fmt::format(" and {} classes", classes) : ""));
  } else {
    show_progress(monitor, "standard errors");
    const auto add = [&] {
      StandardErrors errors = standard_errors(JointModel::of(fitted.posterior));
      fitted.standard_errors = std::move(errors.values);
      fitted.notes.insert(fitted.notes.end(), errors.notes.begin(), errors.notes.end());
    };
    if (!unless_cancelled(monitor, fitted.posterior.likelihood().processes(), add)) {
      fitted.notes.emplace_back("There are no standard errors, since the run was interrupted.");
    }
  }
}

void add_support(Fit& fitted, const FitOptions& options, const Monitor& monitor) {
  if (!options.support) return;
  show_progress(monitor, "testing the branches");
  const Likelihood& likelihood = fitted.posterior.likelihood();
  const auto add = [&] {
    fitted.support = test_branches(likelihood, fitted.tree, fitted.parameters, options.seed);
    fitted.tree = fitted.support.labelled(fitted.tree);
  };
  if (!unless_cancelled(monitor, likelihood.processes(), add)) {
    fitted.notes.emplace_back("The branches are not tested, since the run was interrupted.");
  }
}

void require_within_limits(const JointModel& model, const FitOptions& options) {
  if (options.support) {
    if (model.time_model) fail("support is for the unrooted tree; fit that without the clock");
    require_testable(model.likelihood);
  }
  Request request = options.request;
  request.hessian = request.hessian || options.standard_errors.value_or(false);
  require_suitable(request, model.parameters);
  require_results_by_site(*WholeLikelihood::of(model.likelihood),
                          model.likelihood_parameters(model.parameters), request);
}

/// Those of the substitution models that lie on a bound.
std::vector<std::string> estimates_on_bounds(const JointModel& model) {
  std::vector<std::string> found;
  for (std::size_t position =
           model.table.size() + 1 - WholeLikelihood::of(model.likelihood)->table().size();
       position < model.table.size(); ++position) {
    const Parameter& parameter = model.parameters.list()[position];
    for (std::size_t i = 0; i < parameter.values.size(); ++i) {
      const auto [low, high] = model.range_of(position, i);
      const double value = parameter.values[i];
      // The optimiser may stop just short of a share of 0 or 1.
      const double margin = model.is_simplex(position) ? 2e-5 : 0;
      if (parameter.is_fixed(i) || (value > low + margin && value < high - margin - 1e-12))
        continue;
      found.push_back(fmt::format("{} = {:.6g}", parameter.label(i), value));
    }
  }
  return found;
}

void warn_of_marks(const JointModel& model, const Warn& warn) {
  const std::vector<int> marks = WholeLikelihood::of(model.likelihood)->marks_of(model.tree);
  if (marks.empty()) return;
  const std::vector<double> lengths =
      model.likelihood_parameters(model.parameters).list()[0].values;
  std::map<int, double> totals;
  for (std::size_t node = 0; node < marks.size(); ++node) totals[marks[node]] += lengths[node];
  for (const auto& [mark, total] : totals) {
    if (total < 1e-8)
      tell(warn, "the branches #{} have no length, so the estimates for them mean nothing", mark);
  }
  const std::span<const int> sides = model.tree.children(model.tree.root());
  if (!model.time_model && sides.size() == 2 && marks[sides[0]] != marks[sides[1]]) {
    tell(warn,
         "the two branches at the root have different marks, and the data can hardly tell them "
         "apart; "
         "for the whole branch of the unrooted tree, mark both");
  }
}

/// The density of the heights is highest where those that no change holds apart have merged.
std::optional<std::string> bias_of_joint_mode(const JointModel& model) {
  if (!model.has_tree_prior() || !model.heights().is_free()) return std::nullopt;
  const Parameter& rate = model.parameters.list()[model.table.first_with(Role::kClockRate).value()];
  return fmt::format(
      "with a tree prior, fit gives the joint mode, which is biased: the heights come out too "
      "low{}, by more than the standard errors show. Use date or sample for estimates and "
      "intervals",
      rate.is_free() ? ", and " + rate.name + " up to twice too high" : "");
}

}  // namespace

Fit fit(const Likelihood& likelihood, const Tree& tree, const PosteriorOptions& model,
        const FitOptions& options, const Monitor& monitor) {
  JointModel joint(likelihood, tree, model);
  hold_undetermined(joint, monitor.warn);
  hold_degenerate(joint, monitor.warn);
  require_within_limits(joint, options);
  show_progress(monitor, "finding a start");
  std::optional<RootToTip> root_to_tip = choose_start(joint, monitor);

  const auto goes_on = [&](std::size_t iteration, double value) {
    show_progress(monitor, fmt::format("iteration {}: {:.4f}", iteration, value));
    return !is_cancelled(monitor);
  };
  const LocalMaximum mode = find_mode(joint, {.tolerance = options.tolerance,
                                              .most_iterations = options.most_iterations,
                                              .goes_on = goes_on});
  if (!mode.at_limits.empty()) {
    tell(monitor.warn, "the data set no limit to {}, so the optimiser stopped at its own",
         shown_list(mode.at_limits));
  }
  if (!mode.converged) {
    tell(monitor.warn, "the fit ended after {} iterations, and has not converged", mode.iterations);
  }

  warn_of_marks(joint, monitor.warn);

  const int free_parameters = count_free_parameters(joint);
  std::vector<std::string> notes = hold_units(joint);
  if (const std::vector<std::string> bounded = estimates_on_bounds(joint); !bounded.empty()) {
    tell(monitor.warn, "these estimates lie on a boundary of the model: {}", shown_list(bounded));
    notes.push_back("On a boundary of the model: " + shown_list(bounded) + ".");
  }
  if (const std::optional<std::string> bias = bias_of_joint_mode(joint)) {
    tell(monitor.warn, "{}", *bias);
    notes.push_back(to_upper(bias->front()) + bias->substr(1) + ".");
  }
  const PosteriorEvaluation at = evaluate(joint, {});
  const Posterior posterior = std::move(joint).finish();
  const Parameters& estimates = posterior.parameters();
  Fit fitted{.posterior = posterior,
             .parameters = estimates,
             .tree = posterior.tree_at(estimates),
             .log_likelihood = at.log_likelihood,
             .log_prior = at.log_prior,
             .root_date = posterior.root_date(estimates),
             .converged = mode.converged,
             .iterations = mode.iterations,
             .notes = std::move(notes),
             .root_to_tip = std::move(root_to_tip),
             .criteria = criteria_of(at.log_likelihood, free_parameters,
                                     JointModel::of(posterior).site_count())};
  const auto answer = [&] {
    fitted.evaluation = posterior.evaluate(options.request, options.prior_gradient);
  };
  unless_cancelled(monitor, likelihood.processes(), answer);
  add_support(fitted, options, monitor);
  add_standard_errors(fitted, options, monitor);
  return fitted;
}

}  // namespace felsen
