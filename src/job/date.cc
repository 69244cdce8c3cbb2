#include "felsen/date.h"

#include "felsen/report.h"
#include "src/job/commands.h"
#include "src/job/files.h"
#include "src/job/inputs.h"
#include "src/job/reproduction.h"
#include "src/job/results.h"

namespace felsen::job {

bool date(const Job& job, const Console& console) {
  if (!job.dates) {
    fail("{}: there are no dates: give the key 'dates' in 'clock', or --dates", job.name);
  }
  if (console.processes.size > 1) fail("date runs in one process; use felsen");
  const DateOptions options{load_first_tree(job.tree, "tree", job, console.warn),
                            job.root.value_or(Rooting()), job.posterior, job.options,
                            seed_of(job, {})};
  const std::vector<Partition> partitions = load_taxa(job, options.tree, console.warn);
  const DateRanges dates = load_date_ranges(job, partitions[0].patterns.taxa(), console.warn);
  Files files(job, console.processes);
  files.claim({".nwk", ".summary.tree", ".node_dates.tsv", ".node_data.json", ".job.json", ".html"},
              job.files.may_overwrite);

  console.begins_analysis();
  const Dating dating = at_place(
      job.name, [&] { return felsen::date(partitions, dates, options, console.monitor()); });
  console.write(to_json(dating, options.seed, console.is_terminal));
  if (console.keep) console.keep(to_html(dating, files.title("date")), {});
  if (files) {
    files.write(".nwk", to_newick(with_node_names(dating.tree)) + "\n");
    files.write(".summary.tree", summary_tree(dating));
    files.write(".node_dates.tsv", dates_table(dating));
    files.write(".node_data.json",
                augur_node_data(dating, files.write_ancestors(dating.posterior)));
    files.write(".job.json",
                reproduction(job, dating, files.path(".nwk"), files.path(".node_dates.tsv")));
    files.write(".html", to_html(dating, files.title("date")));
  }
  console.summarize(to_summary(dating) + files.listing());
  return true;
}

}  // namespace felsen::job
