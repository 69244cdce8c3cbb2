#include "felsen/simulate.h"

#include <random>

#include "src/job/commands.h"
#include "src/job/inputs.h"
#include "src/support/strings.h"

namespace felsen::job {
namespace {

Alignment simulate_part(const Tree& tree, const Part& part, std::uint64_t seed, const Warn& warn) {
  const std::size_t width = part.alphabet.type == DataType::kCodon ? 3 : 1;
  if (part.columns.size() % width != 0) {
    fail("{} nucleotides are not a whole number of codons", part.columns.size());
  }
  Parameter{"relative_rate", {part.relative_rate}, Domain::kPositive}.validate();
  std::vector<double> lengths = tree.lengths();
  for (double& length : lengths) length *= part.relative_rate;
  return felsen::simulate(Tree(tree.parents(), std::move(lengths), tree.labels()), part.model,
                          part.alphabet, part.columns.size() / width, seed, warn);
}

Alignment simulate_parts(const Tree& tree, const std::vector<Part>& parts, std::size_t length,
                         std::uint64_t seed, const Warn& warn) {
  std::mt19937_64 seeds(seed);
  Alignment whole;
  for (const Part& part : parts) {
    const Alignment piece = at_place("the partition " + shown(part.name),
                                     [&] { return simulate_part(tree, part, seeds(), warn); });
    whole.sequences.resize(piece.sequences.size());
    for (std::size_t row = 0; row < piece.sequences.size(); ++row) {
      Sequence& sequence = whole.sequences[row];
      sequence.name = piece.sequences[row].name;
      sequence.characters.resize(length);
      for (std::size_t i = 0; i < part.columns.size(); ++i) {
        sequence.characters[part.columns[i]] = piece.sequences[row].characters[i];
      }
    }
  }
  return whole;
}

}  // namespace

void simulate(const Job& job, const Console& console) {
  if (!job.sites) fail("{}: simulate needs the key 'sites', or --sites", job.name);
  TreeReader trees = open_trees(job, console.warn);
  const Tree tree = trees.next().value();
  at_place(trees.place(), [&] { require_lengths(tree); });
  if (trees.next()) tell(console.warn, "{}: only the first tree is used", trees.place());
  const std::uint64_t seed = job.seed ? *job.seed : std::random_device()();
  if (!job.seed) tell(console.warn, "no seed is given; --seed {} repeats this run", seed);

  Alignment declared{.source = job.name + ": alignment"};
  declare_type(job.alignment, declared);
  const std::vector<Part> parts = parts_of(job, declared, *job.sites, console.warn);
  const Alignment alignment = at_place(job.name, [&] {
    if (!parts[0].name.empty()) return simulate_parts(tree, parts, *job.sites, seed, console.warn);
    return felsen::simulate(tree, parts[0].model, parts[0].alphabet, *job.sites, seed,
                            console.warn);
  });
  console.write(to_fasta(alignment));
}

}  // namespace felsen::job
