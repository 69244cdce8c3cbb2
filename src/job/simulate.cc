#include "felsen/simulate_partitions.h"
#include "src/job/commands.h"
#include "src/job/inputs.h"

namespace felsen::job {

void simulate(const Job& job, const Console& console) {
  if (!job.sites) fail("{}: simulate needs the key 'sites', or --sites", job.name);
  require_kept_root(job);
  TreeReader trees = open_trees(job, console.warn);
  const Tree tree = trees.next().value();
  at_place(trees.place(), [&] { require_lengths(tree); });
  if (trees.next()) tell(console.warn, "{}: only the first tree is used", trees.place());

  const std::uint64_t seed = seed_of(job, {});
  if (!job.seed) tell(console.warn, "no seed is given; --seed {} repeats this run", seed);
  Alignment declared;
  declare_type(job.alignment, declared);
  const SimulateOptions options{*job.sites, seed, declared.type, declared.symbols};
  const std::vector<PartitionSpec> partitions = load_partitions(job, *job.sites, console.warn);
  console.write(to_fasta(at_place(job.name, [&] {
    return simulate_partitions(tree, partitions, job.posterior, options, console.warn);
  })));
}

}  // namespace felsen::job
