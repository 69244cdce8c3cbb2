#include "felsen/io.h"
#include "src/io/mcmctree.h"
#include "src/io/tokens.h"
#include "src/job/files.h"
#include "src/job/pages.h"
#include "src/job/reproduction.h"
#include "src/job/results.h"
#include "src/posterior/conventions.h"
#include "src/posterior/expansion.h"
#include "src/posterior/start.h"
#include "src/support/strings.h"

namespace felsen::job {
namespace {

/// With more free entries than this, standard errors must be asked for.
constexpr std::size_t kMostForStandardErrors = 500;

std::size_t count_free(const Parameters& parameters) {
  std::size_t count = 0;
  for (const Parameter& parameter : parameters.list()) {
    count += parameter.values.size() - std::ranges::count(parameter.fixed, true);
  }
  return count;
}

void claim_files(const Files& files, const Task& task, const Job& job, const Warn& warn) {
  std::vector<std::string> suffixes = {".nwk", ".job.json", ".html"};
  if (job.files.wants_mcmctree) {
    derooted(task.tree);
    suffixes.insert(suffixes.end(), {".in.BV", ".rooted.nwk"});
    for (const std::string& name : task.tree.tip_names()) {
      if (quoted_if_needed(name) == name) continue;
      tell(warn, "MCMCTree does not read quotes, which names such as {} need", shown(name));
      break;
    }
  }
  files.claim(suffixes, job.files.may_overwrite);
}

Fitted fit_posterior(Posterior& posterior, const Job& job, const Console& console) {
  Fitted fitted{};
  hold_undetermined(posterior, console.warn);
  hold_degenerate(posterior, console.warn);
  console.show_progress("finding a start", -1);
  fitted.root_to_tip = choose_start(posterior, console.warn);
  const auto goes_on = [&](std::size_t iteration, double value) {
    console.show_progress(fmt::format("iteration {}: {:.4f}", iteration, value), -1);
    return !console.is_interrupted();
  };
  fitted.search = find_mode(posterior, {.goes_on = goes_on}, console.warn);
  fitted.notes = hold_units(posterior);
  fitted.tree = to_newick(posterior.tree_at(posterior.parameters));

  const std::size_t free = count_free(posterior.parameters);
  if (!fitted.search.converged) {
    tell(console.warn, "the search ended after {} iterations, and has not converged",
         fitted.search.iterations);
    fitted.notes.emplace_back("There are no standard errors, since the search has not converged.");
  } else if (free > kMostForStandardErrors && !job.wants_standard_errors) {
    fitted.notes.push_back(fmt::format(
        "With {} free entries, standard errors are left out unless outputs has standard_errors.",
        free));
  } else {
    console.show_progress("standard errors", -1);
    StandardErrors errors = standard_errors(posterior);
    fitted.standard_errors = std::move(errors.values);
    fitted.notes.insert(fitted.notes.end(), errors.notes.begin(), errors.notes.end());
  }
  return fitted;
}

void write_mcmctree_files(const Files& files, const Posterior& posterior) {
  std::string blocks;
  for (const auto& [tree, gradient, score_products] : expand_partitions(posterior)) {
    blocks += mcmctree_block(tree, gradient, score_products);
  }
  files.write(".in.BV", blocks);
  files.write(".rooted.nwk", mcmctree_tree(posterior.tree));
}

void fit_tree(const Task& task, const Job& job, const Console& console) {
  const Files files(job, task);
  Posterior posterior(task.data, task.tree, job.assumptions,
                      load_dates(job, task.tree, console.warn));
  if (files) claim_files(files, task, job, console.warn);
  const Fitted fitted = fit_posterior(posterior, job, console);
  const PosteriorEvaluation at = evaluate(posterior, job.request, job.wants_prior_gradient);
  const TreeResult result{task.index,
                          task.tree,
                          task.data,
                          posterior.parameters,
                          job.request,
                          at,
                          posterior.root_date(posterior.parameters)};
  console.write(to_json(result, fitted, console.is_terminal));
  if (!files) return;
  files.write(".nwk", fitted.tree + "\n");
  files.write(".job.json", reproduction(job, posterior.parameters, files.path(".nwk")));
  files.write(".html", fit_page(job, posterior, result, fitted));
  if (job.files.wants_mcmctree) write_mcmctree_files(files, posterior);
}

}  // namespace

bool fit(const Job& job, const Console& console) {
  TreeWalk walk(job, console, {});
  return walk.attempt_each([&](const Task& task) { fit_tree(task, job, walk.console()); });
}

}  // namespace felsen::job
