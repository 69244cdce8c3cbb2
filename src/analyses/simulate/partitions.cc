// Simulating under a clock and several models.

#include <algorithm>
#include <random>

#include "felsen/ad/ops.h"
#include "felsen/simulate.h"
#include "felsen/simulate_partitions.h"
#include "src/models/site_model.h"
#include "src/models/time_model.h"
#include "src/support/fail.h"
#include "src/support/random.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

using NamedValues = std::map<std::string, std::vector<double>>;

/// Takes the values of the clock and the tree prior out of `values`. The rates of the branches are
/// drawn, if only their spread is given.
Tree in_substitutions(const Tree& tree, const PosteriorOptions& model, NamedValues& values,
                      std::uint64_t seed, const Warn& warn) {
  const TimeModel times(model, tree.branch_count(), {});
  ParameterTable table = times.table();
  for (const ParameterTable::Row& row : times.table().rows()) {
    if (row.role == Role::kHeights) continue;
    if (const auto given = values.extract(row.name)) {
      table.give(row.name, given.mapped());
    } else if (row.role == Role::kClockRate) {
      tell(warn, "{} is not given, and takes its default", row.name);
    }
  }

  ad::Values tensors = table.parameters().tensors();
  Random random{seed};
  for (std::size_t position = 0; position < table.size(); ++position) {
    const ParameterTable::Row& spread = table[position];
    if (!spread.standard_scores || !spread.is_given) continue;
    const std::size_t partner = table.partner_of(position);
    if (table[partner].is_given) continue;
    std::vector<double> scores(table[partner].values.size());
    for (double& score : scores) score = random.normal();
    tensors[partner] = spread.standard_scores->values(ad::tensor(scores), tensors[position]).values;
  }
  return tree.with_lengths((ad::tensor(tree.lengths()) * times.rates(tensors)).to_vector());
}

/// Takes a partition's own out of `values`.
void set_values(PartitionSpec& spec, NamedValues& values) {
  Parameter rate{qualified_name(spec.name, declare_relative_rate().name), {1}, Domain::kPositive};
  const auto given = values.extract(rate.name);
  assign(rate, given ? given.mapped() : std::vector{spec.relative_rate});
  spec.relative_rate = rate.values[0];

  const std::string prefix = qualified_name(spec.name, "");
  std::erase_if(values, [&](const auto& entry) {
    const std::string& name = entry.first;
    if (!name.starts_with(prefix) || name.find('.', prefix.size()) != std::string::npos)
      return false;
    spec.model.values[name.substr(prefix.size())] = entry.second;
    return true;
  });
}

/// Takes those of the linked parameters out of `values`, or else from the first partition that has
/// them.
void link_values(std::vector<PartitionSpec>& specs, NamedValues& values,
                 const SimulateOptions& options) {
  NamedValues shared;
  for (PartitionSpec& spec : specs) {
    if (spec.linked.empty()) continue;
    const Alphabet alphabet = spec.alphabet_for({.type = options.type, .symbols = options.symbols});
    const auto no_counts = [&] { return std::vector<double>(alphabet.states().size()); };
    const Parameters own = SiteModel(spec.model, alphabet, {no_counts}, {}).table().parameters();
    for (const std::string& name : spec.linked) {
      const std::vector<double>& first = at_place("linked, in the partition " + shown(spec.name),
                                                  [&]() -> auto& { return own[name]; });
      shared.insert(values.extract(name));
      spec.model.values[name] = shared.try_emplace(name, first).first->second;
    }
  }
}

Alignment simulate_columns(const Tree& tree, const PartitionSpec& spec, const Alphabet& alphabet,
                           std::uint64_t seed, const Warn& warn) {
  const std::size_t width = alphabet.type == DataType::kCodon ? 3 : 1;
  if (spec.columns.size() % width != 0) {
    fail("{} nucleotides are not a whole number of codons", spec.columns.size());
  }
  return simulate(tree.with_lengths((ad::tensor(tree.lengths()) * spec.relative_rate).to_vector()),
                  spec.model, alphabet, spec.columns.size() / width, seed, warn);
}

void copy_columns(const Alignment& piece, const std::vector<std::size_t>& columns,
                  std::size_t length, Alignment& whole) {
  whole.sequences.resize(piece.sequences.size());
  for (std::size_t row = 0; row < piece.sequences.size(); ++row) {
    Sequence& sequence = whole.sequences[row];
    // A model that uses marks has taken them off the names.
    const std::string& name = piece.sequences[row].name;
    if (sequence.name.empty() || name.size() < sequence.name.size()) sequence.name = name;
    sequence.characters.resize(length);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      sequence.characters[columns[i]] = piece.sequences[row].characters[i];
    }
  }
}

}  // namespace

Alignment simulate_partitions(const Tree& tree, std::vector<PartitionSpec> partitions,
                              const PosteriorOptions& model, const SimulateOptions& options,
                              const Warn& warn) {
  require_lengths(tree);
  if (const auto columns = columns_left_out(partitions, options.sites); !columns.empty()) {
    fail("site {} is in no partition", columns[0] + 1);
  }
  NamedValues values = model.values;
  const Tree scaled =
      model.clock ? in_substitutions(tree, model, values, options.seed, warn) : tree;
  for (PartitionSpec& spec : partitions) set_values(spec, values);
  link_values(partitions, values, options);
  if (!values.empty()) fail("simulate has no parameter {}", shown(values.begin()->first));

  const Alignment declared{.type = options.type, .symbols = options.symbols};
  if (const PartitionSpec& only = partitions.at(0); only.columns.empty()) {
    return simulate(scaled, only.model, only.alphabet_for(declared, warn), options.sites,
                    options.seed, warn);
  }
  std::mt19937_64 seeds(options.seed);
  Alignment whole;
  for (const PartitionSpec& spec : partitions) {
    const Alignment piece = at_place("the partition " + shown(spec.name), [&] {
      return simulate_columns(scaled, spec, spec.alphabet_for(declared, warn), seeds(), warn);
    });
    copy_columns(piece, spec.columns, options.sites, whole);
  }
  return whole;
}

}  // namespace felsen
