#include "felsen/sample.h"

#include "felsen/report.h"
#include "src/job/commands.h"
#include "src/job/files.h"
#include "src/job/results.h"

namespace felsen::job {
namespace {

void sample_tree(const Task& task, const PosteriorOptions& model, const Job& job,
                 const Console& console) {
  Files files(job, task);
  SampleOptions options{job.sampler};
  // Of many trees, those that the earlier run did not reach start afresh.
  if (job.files.resumes &&
      (!task.is_one_of_many || std::filesystem::exists(files.path(".state")))) {
    options.resume_from = at_place("--resume", [&] { return read_checkpoint(files.path("")); });
  }
  options.sampler.seed = options.resume_from && !job.seed ? options.resume_from->options.seed
                                                          : seed_of(job, console.processes);

  std::vector<std::string> suffixes = TraceWriter::suffixes(job.sampler.chains);
  suffixes.insert(suffixes.end(), {".summary.tree", ".html"});
  if (job.dates) suffixes.emplace_back(".node_dates.tsv");
  files.claim(suffixes, job.files.may_overwrite || options.resume_from);
  TraceWriter traces(files.path(""));
  if (files.is_written_here()) options.observe = std::bind_front(&TraceWriter::update, &traces);

  const Sample sampled =
      felsen::sample(task.likelihood, task.tree, model, options, console.monitor());
  if (files.is_written_here()) traces.finish(sampled);
  if (console.is_interrupted()) {
    tell(console.warn, "interrupted after {} draws{}", sampled.draws.total(),
         files ? "; --resume goes on from them" : "");
  }
  if (files && sampled.means) {
    files.write(".summary.tree", summary_tree(sampled));
    files.write(".html", to_html(sampled, files.title("sample")));
    if (job.dates) files.write(".node_dates.tsv", dates_table(sampled));
    files.write_ancestors(sampled.posterior.at(*sampled.means));
  }
  if (!task.is_one_of_many) console.summarize(to_summary(sampled) + files.listing());
  console.write(to_json(task.index, sampled, console.is_terminal));
  if (console.keep && sampled.means)
    console.keep(to_html(sampled, files.title("sample")), sampled.draws);
}

}  // namespace

bool sample(const Job& job, const Console& console) {
  TreeWalk walk(job, console, {});
  return walk.attempt_each([&](const Task& task, const PosteriorOptions& model) {
    sample_tree(task, model, job, walk.console());
  });
}

}  // namespace felsen::job
