#include "felsen/search.h"

#include "felsen/report.h"
#include "src/job/commands.h"
#include "src/job/files.h"
#include "src/job/inputs.h"
#include "src/job/reproduction.h"
#include "src/job/results.h"

namespace felsen::job {
namespace {

void write_files(const Files& files, const Job& job, const Search& found) {
  const Fit& fitted = found.fit;
  files.write(".nwk", to_newick(fitted.tree) + "\n");
  files.write(".job.json", reproduction(job, found, files.path(".nwk")));
  files.write(".models.tsv", models_table(found));
  files.write(".html", to_html(found, files.title("search")));
  files.write_ancestors(fitted.posterior);
  if (found.replicates.empty()) {
    // They would pass for this tree's.
    for (const char* suffix : {".transfer.nwk", ".bootstrap.nwk"}) files.remove(suffix);
    return;
  }
  files.write(".transfer.nwk", to_newick(fitted.support.labelled_by_transfer(fitted.tree)) + "\n");
  std::string trees;
  for (const Tree& tree : found.replicates) trees += to_newick(tree) + "\n";
  files.write(".bootstrap.nwk", trees);
}

}  // namespace

bool search(const Job& job, const Console& console) {
  if (!job.models.empty())
    fail("{}: models is for compare; search takes one model, or chooses", job.name);
  if (job.root && job.root->kind != Rooting::kOutgroup)
    fail("{}: of the roots, search takes only an outgroup", job.name);
  SearchOptions options{
      .starts = job.search.starts,
      .bootstrap = job.search.bootstrap,
      .seed = job.files.resumes ? job.seed : seed_of(job, console.processes),
      .start = load_first_tree(job.tree, "tree", job, console.warn),
      .constraint = load_first_tree(job.search.constraint, "constraint", job, console.warn),
      .outgroup = job.root ? job.root->outgroup : job.search.outgroup,
      .model = job.posterior,
      .engine = job.options,
      .processes = console.processes,
      .fit = fit_options_of(job, console.processes)};
  const std::vector<Partition> partitions = load_taxa(job, {}, console.warn);

  Files files(job, console.processes);
  if (job.files.resumes) {
    options.resume_from =
        at_place("--resume", [&] { return Text::open(files.path(".state")).read_all(); });
    if (options.resume_from.empty()) fail("--resume: {} is empty", files.path(".state").string());
  }
  files.claim(
      {".state", ".nwk", ".job.json", ".models.tsv", ".html", ".transfer.nwk", ".bootstrap.nwk"},
      job.files.may_overwrite || job.files.resumes);
  if (files) options.save = [&](const std::string& state) { files.write(".state", state); };

  console.begins_analysis();
  const Search found =
      at_place(job.name, [&] { return felsen::search(partitions, options, console.monitor()); });
  if (console.is_interrupted()) {
    tell(console.warn, "interrupted: this is the best tree so far{}",
         files && std::filesystem::exists(files.path(".state")) ? ", and --resume goes on" : "");
  }
  console.write(to_json(found, options.fit, console.is_terminal));
  if (console.keep) console.keep(to_html(found, files.title("search")), {});
  if (files) write_files(files, job, found);
  console.summarize(to_summary(found.fit) + files.listing());
  return true;
}

}  // namespace felsen::job
