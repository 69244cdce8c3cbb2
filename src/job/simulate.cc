#include "felsen/simulate.h"

#include <cmath>
#include <random>
#include <set>

#include "src/job/commands.h"
#include "src/job/inputs.h"
#include "src/support/random.h"
#include "src/support/strings.h"

namespace felsen::job {
namespace {

/// A relaxed clock's rates are drawn, if only their spread is given.
Tree in_substitutions(const Tree& tree, const Assumptions& assumptions, std::uint64_t seed,
                      const Warn& warn) {
  if (assumptions.clock == Clock::kNone) return tree;
  const auto given = [&](const std::string& name, std::size_t size) -> const double* {
    const auto found = assumptions.values.find(name);
    if (found == assumptions.values.end()) return nullptr;
    Parameter checked{name, std::vector<double>(size), Domain::kPositive, size > 1};
    assign(checked, found->second);
    return found->second.data();
  };
  std::vector<double> lengths = tree.lengths();
  const double* rate = given("clock_rate", 1);
  const double* rates = given("branch_rates", lengths.size());
  const double* sigma = given("rate_sigma", 1);
  if (!rate) tell(warn, "clock_rate is not given, and takes its default");
  Random random{seed};
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    if (rate) lengths[i] *= *rate;
    if (rates) lengths[i] *= rates[i];
    if (sigma && !rates) lengths[i] *= std::exp(*sigma * (random.normal() - *sigma / 2));
  }
  return {tree.parents(), std::move(lengths), tree.labels()};
}

/// From the key `parameters`.
void set_model_values(const Assumptions& assumptions, std::vector<Part>& parts) {
  std::set<std::string> others = {"clock_rate", "branch_rates", "rate_sigma"};
  if (assumptions.tree_prior) {
    for (const Parameter& parameter : assumptions.tree_prior->parameters()) {
      others.insert(parameter.name);
    }
  }
  for (const auto& [name, values] : assumptions.values) {
    if (others.contains(name)) continue;
    const std::string base(base_name(name));
    const auto owner = std::ranges::find_if(parts, [&, &whole = name](const Part& part) {
      return whole == qualified_name(part.name, base);
    });
    if (name == "branch_lengths" || name == "heights") {
      fail("simulate takes {} from the tree alone", name);
    }
    if (owner == parts.end()) fail("simulate has no parameter {}", shown(name));
    if (base == "relative_rate" && values.size() == 1) {
      owner->relative_rate = values[0];
    } else {
      owner->model.values[base] = values;
    }
  }
}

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
  const Tree written = trees.next().value();
  at_place(trees.place(), [&] { require_lengths(written); });
  if (trees.next()) tell(console.warn, "{}: only the first tree is used", trees.place());
  const std::uint64_t seed = job.seed ? *job.seed : std::random_device()();
  if (!job.seed) tell(console.warn, "no seed is given; --seed {} repeats this run", seed);

  Alignment declared{.source = job.name + ": alignment"};
  declare_type(job.alignment, declared);
  std::vector<Part> parts = parts_of(job, declared, *job.sites, console.warn);
  const Alignment alignment = at_place(job.name, [&] {
    const Tree tree = in_substitutions(written, job.assumptions, seed, console.warn);
    set_model_values(job.assumptions, parts);
    if (!parts[0].name.empty()) return simulate_parts(tree, parts, *job.sites, seed, console.warn);
    return felsen::simulate(tree, parts[0].model, parts[0].alphabet, *job.sites, seed,
                            console.warn);
  });
  console.write(to_fasta(alignment));
}

}  // namespace felsen::job
