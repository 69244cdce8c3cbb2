#include <algorithm>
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

/// See "Numerical limits" in docs/architecture.md.
void warn_of_range(const Task& task, const Evaluation& evaluation, const Console& console) {
  const auto is_tiny = [](double length) { return length > 0 && length < 1e-100; };
  const auto has_codons = [](const Partition& own) {
    return own.patterns.alphabet().type == DataType::kCodon;
  };
  if (std::ranges::any_of(task.tree.lengths(), is_tiny) &&
      std::ranges::any_of(task.likelihood.partitions(), has_codons)) {
    tell(console.warn,
         "{}: on a branch under 1e-100, three changes in a codon count as impossible, so the "
         "likelihood may be too low",
         task.place);
  }
  const auto is_capped = [](double slope) { return std::abs(slope) > 1e250; };
  for (const std::vector<double>& slopes :
       {evaluation.gradient.entries(), evaluation.hvp.entries(), evaluation.hessian.entries}) {
    if (std::ranges::none_of(slopes, is_capped)) continue;
    tell(console.warn,
         "{}: some derivatives are beyond 1e250, where they are capped, so others at lengths or "
         "rates of zero may be too small as well",
         task.place);
  }
}

/// For jobs that need the likelihood alone, whose trees are spread over the threads.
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
    const auto prepare = [&] {
      parameters = task.likelihood.parameters(task.tree);
      fix(parameters, true);
    };
    if (!walk_.attempt(task, prepare)) return;
    at_place(job_.name, [&] { fix(parameters, false); });
    numbers_ += numbers_in_result(task);
    parameters_.push_back(std::move(parameters));
    tasks_.push_back(std::move(task));
    if (tasks_.size() == kMostTrees || numbers_ > kMostNumbers) flush();
  }

  /// A length that is not there is the fault of one tree, and any other name that of the job.
  void fix(Parameters& parameters, bool of_lengths) const {
    for (const std::string& label : job_.posterior.fixed) {
      if (label.starts_with(parameters.list()[0].name + "[") != of_lengths) continue;
      at_place("fixed", [&] { parameters.fix(label); });
    }
  }

  std::size_t numbers_in_result(const Task& task) const {
    const Request& request = job_.request;
    const std::size_t branches = task.tree.branch_count();
    std::size_t numbers = branches * (request.hessian || request.score_products ? branches : 4);
    for (const Partition& partition : task.likelihood.partitions()) {
      const std::size_t sites = partition.patterns.pattern_of_site().size();
      if (request.site_log_likelihoods || request.site_rates || request.positive_selection)
        numbers += sites;
      if (request.site_classes) numbers += sites * 10;
      if (request.ancestral_states) numbers += branches * sites * partition.patterns.state_count();
    }
    return numbers;
  }

  void flush() {
    if (tasks_.empty()) return;
    const std::vector<Task> tasks = std::exchange(tasks_, {});
    const std::vector<Parameters> parameters = std::exchange(parameters_, {});
    numbers_ = 0;
    const Likelihood& likelihood = tasks[0].likelihood;
    std::vector<Topology> topologies;
    for (const Task& task : tasks) topologies.push_back(task.topology);
    std::vector<Evaluation> evaluations;
    try {
      evaluations = likelihood.evaluate(topologies, parameters, job_.request);
    } catch (const InputError&) {
      evaluations.clear();  // Taken one by one, only the trees at fault fail.
    }
    for (std::size_t i = 0; i < tasks.size(); ++i) {
      walk_.attempt(tasks[i], [&] {
        const PosteriorEvaluation evaluation{
            evaluations.empty() ? likelihood.evaluate(topologies[i], parameters[i], job_.request)
                                : std::move(evaluations[i])};
        if (!std::isfinite(evaluation.log_likelihood)) {
          likelihood.require_possible(topologies[i], parameters[i]);
        }
        warn_of_range(tasks[i], evaluation, walk_.console());
        walk_.console().write(to_json(
            {tasks[i].index, tasks[i].tree, likelihood, parameters[i], job_.request, evaluation},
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

std::string evaluate_posterior(const Task& task, const PosteriorOptions& model, const Job& job,
                               const Console& console) {
  const Posterior posterior(task.likelihood, task.tree, model, console.warn);
  const Parameters& parameters = posterior.parameters();
  if (!model.values.contains(parameters.list()[0].name)) {
    at_place(task.is_one_of_many ? "the tree" : task.place, [&] { require_lengths(task.tree); });
  }
  const PosteriorEvaluation evaluation = posterior.evaluate(
      job.request, job.wants_prior_gradient,
      [&](const std::string& text) { tell(console.warn, "{}: {}", task.place, text); });
  warn_of_range(task, evaluation, console);
  return to_json({task.index, task.tree, task.likelihood, parameters, job.request, evaluation,
                  posterior.root_date(parameters)},
                 console.is_terminal);
}

}  // namespace

bool evaluate(const Job& job, const Console& console) {
  require_kept_root(job);
  const PosteriorOptions& listed = job.posterior;
  if (!listed.clock && listed.priors.empty() && listed.values.empty() &&
      !job.wants_prior_gradient) {
    return Batches(job, console).run();
  }
  TreeWalk walk(job, console, {.run_length = kTreesPerRank});
  return walk.attempt_each([&](const Task& task, const PosteriorOptions& model) {
    walk.console().write(evaluate_posterior(task, model, job, walk.console()));
  });
}

}  // namespace felsen::job
