#include <cmath>
#include <utility>

#include "src/job/results.h"
#include "src/job/tree_walk.h"

namespace felsen::job {
namespace {

/// A batch holds trees until it has this many, or until their results hold this many numbers.
constexpr std::size_t kMostTrees = 256;
constexpr std::size_t kMostNumbers = 1'000'000;
constexpr std::size_t kTreesPerRank = 16;

/// For jobs that need the likelihood alone, whose trees are mapped over.
class Batches {
 public:
  Batches(const Job& job, const Console& console)
      : job_(job), walk_(job, console, {.warns_of_defaults = true, .run_length = kTreesPerRank}) {}

  bool run() {
    return walk_.run([&](Task task) { add(std::move(task)); }, [&] { flush(); });
  }

 private:
  void add(Task task) {
    Parameters parameters;
    if (!walk_.attempt(task, [&] { parameters = task.data.parameters(task.tree); })) return;
    at_place(job_.name + ": fixed", [&] {
      for (const std::string& label : job_.assumptions.fixed) parameters.fix(label);
    });
    numbers_ += numbers_in_result(task);
    parameters_.push_back(std::move(parameters));
    tasks_.push_back(std::move(task));
    if (tasks_.size() == kMostTrees || numbers_ > kMostNumbers) flush();
  }

  std::size_t numbers_in_result(const Task& task) const {
    const Request& request = job_.request;
    const std::size_t branches = task.tree.branch_count();
    const auto& sites = task.data.sites();
    return branches * (request.hessian || request.score_products ? branches : 4) +
           (request.site_log_likelihoods || request.site_rates ? sites.size() : 0) +
           (request.ancestral_states ? branches * sites.size() * sites[0].states : 0);
  }

  void flush() {
    if (tasks_.empty()) return;
    const std::vector<Task> tasks = std::exchange(tasks_, {});
    const std::vector<Parameters> parameters = std::exchange(parameters_, {});
    numbers_ = 0;
    const Data& data = tasks[0].data;
    std::vector<Topology> topologies;
    for (const Task& task : tasks) topologies.push_back(task.topology);
    std::vector<Evaluation> evaluations;
    try {
      evaluations = data.evaluate(topologies, parameters, job_.request);
    } catch (const InputError&) {
      evaluations.clear();  // Taken one by one, only the trees at fault fail.
    }
    for (std::size_t i = 0; i < tasks.size(); ++i) {
      walk_.attempt(tasks[i], [&] {
        const PosteriorEvaluation evaluation{
            evaluations.empty() ? data.evaluate(topologies[i], parameters[i], job_.request)
                                : std::move(evaluations[i])};
        if (!std::isfinite(evaluation.log_likelihood)) {
          data.fail_at_impossible_site(topologies[i], parameters[i]);
        }
        walk_.console().write(
            to_json({tasks[i].index, tasks[i].tree, data, parameters[i], job_.request, evaluation},
                    walk_.console().is_terminal));
      });
    }
  }

  const Job& job_;

  TreeWalk walk_;
  std::vector<Task> tasks_;
  std::vector<Parameters> parameters_;
  std::size_t numbers_ = 0;
};

std::string evaluate_posterior(const Task& task, const Job& job, const Console& console) {
  const Posterior posterior(task.data, task.tree, job.assumptions,
                            load_dates(job, task.tree, console.warn));
  const std::optional<TimeTree>& times = posterior.time_tree;
  const Parameter& first = posterior.parameters.list()[0];
  const bool uses_lengths = !job.assumptions.values.contains(first.name);
  if (uses_lengths) {
    at_place(task.is_one_of_many ? "the tree" : task.place, [&] { require_lengths(task.tree); });
  }
  posterior.require_valid();
  if (times && uses_lengths && times->misfit() > 1e-3 * first.values.back()) {
    tell(console.warn, "{}: the lengths put tips up to {:.3g} from their dates, which are used",
         task.place, times->misfit());
  }
  for (const std::string& name : posterior.defaulted) {
    tell(console.warn, "{} is not given, and takes its default", name);
  }
  const PosteriorEvaluation evaluation = evaluate(posterior, job.request, job.wants_prior_gradient);
  return to_json({task.index, task.tree, task.data, posterior.parameters, job.request, evaluation,
                  posterior.root_date(posterior.parameters)},
                 console.is_terminal);
}

}  // namespace

bool evaluate(const Job& job, const Console& console) {
  const Assumptions& assumptions = job.assumptions;
  if (assumptions.clock == Clock::kNone && assumptions.priors.empty() &&
      assumptions.values.empty() && !job.wants_prior_gradient) {
    return Batches(job, console).run();
  }
  TreeWalk walk(job, console, {.run_length = kTreesPerRank});
  return walk.attempt_each([&](const Task& task) {
    walk.console().write(evaluate_posterior(task, job, walk.console()));
  });
}

}  // namespace felsen::job
