#include "felsen/fit.h"

#include "felsen/report.h"
#include "src/job/commands.h"
#include "src/job/files.h"
#include "src/job/reproduction.h"
#include "src/job/results.h"

namespace felsen::job {
namespace {

void write_files(const Files& files, const Job& job, const Fit& fitted, const std::string& rooted,
                 const Console& console) {
  files.write(".nwk", to_newick(fitted.tree) + "\n");
  files.write(".job.json", reproduction(job, fitted.parameters, files.path(".nwk")));
  files.write(".html", to_html(fitted, files.title("fit")));
  if (fitted.root_date) {
    files.write(".node_dates.tsv", dates_table(fitted));
    files.write(".summary.tree", summary_tree(fitted));
  }
  files.write_ancestors(fitted.posterior);
  if (!job.files.wants_mcmctree) return;
  const std::string expansions = mcmctree_expansions(fitted, console.monitor());
  if (expansions.empty()) return;
  files.write(".in.BV", expansions);
  files.write(".rooted.nwk", rooted);
}

void fit_tree(const Task& task, const PosteriorOptions& model, const Job& job,
              const Console& console) {
  Files files(job, task);
  std::vector<std::string> suffixes = {".nwk", ".job.json", ".html"};
  if (job.dates) suffixes.insert(suffixes.end(), {".node_dates.tsv", ".summary.tree"});
  std::string rooted;
  if (job.files.wants_mcmctree) {
    rooted = mcmctree_tree(task.tree, console.warn);
    suffixes.insert(suffixes.end(), {".in.BV", ".rooted.nwk"});
  }
  files.claim(suffixes, job.files.may_overwrite);

  const FitOptions asked = fit_options_of(job, console.processes);
  FitOptions options = asked;
  if ((files || console.keep) && task.likelihood.can_test_selection())
    options.request.positive_selection = true;
  const Fit fitted = felsen::fit(task.likelihood, task.tree, model, options, console.monitor());
  console.write(to_json(task.index, fitted, asked, console.is_terminal));
  if (console.keep) console.keep(to_html(fitted, files.title("fit")), {});
  if (files) write_files(files, job, fitted, rooted, console);
  if (!task.is_one_of_many) console.summarize(to_summary(fitted) + files.listing());
}

}  // namespace

bool fit(const Job& job, const Console& console) {
  TreeWalk walk(job, console, {});
  return walk.attempt_each([&](const Task& task, const PosteriorOptions& model) {
    fit_tree(task, model, job, walk.console());
  });
}

}  // namespace felsen::job
