#include "src/job/inputs.h"

#include <algorithm>

#include "src/io/dates.h"
#include "src/phylo/alphabet.h"
#include "src/support/strings.h"

namespace felsen::job {
namespace {

/// RAxML names only the kind of data, and a NEXUS label need not be a model at all.
Model model_of(const PartitionEntry& entry, const Job& job, const Warn& warn) {
  const std::string label = to_upper(entry.model);
  const bool names_data = label == "DNA" || label == "DNAX" || label == "DNAF" || label == "MULTI";
  if (job.model && (names_data || label.empty())) return *job.model;
  if (label.empty()) fail("it has no model; give one in the file, or as the job's 'model'");
  if (names_data) return Model::parse(label == "MULTI" ? "Mk" : label == "DNAX" ? "GTR+FO" : "GTR");
  try {
    return Model::parse(entry.model, job.partition_file.value().parent_path());
  } catch (const InputError&) {
    if (!job.model || label.find_first_of("+{") != std::string::npos) throw;
    tell(warn, "{}: {} is not a model, so the job's is used", entry.place, shown(entry.model));
    return *job.model;
  }
}

/// In mixed data, a partition's states are those of its own columns.
Alphabet alphabet_of(const Part& part, const Alignment& alignment, const Warn& warn) {
  if (part.columns.empty() || alignment.sequences.empty()) {
    return part.model.alphabet_for(alignment, warn);
  }
  Alignment own{{},
                alignment.source + ", in the partition " + shown(part.name),
                alignment.type,
                alignment.symbols};
  for (const Sequence& sequence : alignment.sequences) {
    std::string& characters = own.sequences.emplace_back().characters;
    for (const std::size_t column : part.columns) {
      const std::string* set = set_behind(sequence.characters[column], alignment);
      set ? characters += * set : characters += sequence.characters[column];
    }
  }
  return part.model.alphabet_for(own, warn);
}

std::vector<Part> listed_parts(const Job& job, std::size_t length, const Warn& warn) {
  std::vector<Part> parts;
  for (const PartitionSpec& spec : job.partitions) {
    at_place(job.name + ": the partition " + shown(spec.name), [&] {
      const std::optional<Model>& model = spec.model ? spec.model : job.model;
      if (!model) fail("it needs the key 'model'");
      parts.push_back({spec.name, parse_sites(spec.sites, length), *model, {}, spec.relative_rate});
    });
  }
  if (!job.partition_file) return parts;
  for (PartitionEntry& entry : read_partitions(Text::open(*job.partition_file), length)) {
    Model model = at_place(entry.place + ": the partition " + shown(entry.name),
                           [&] { return model_of(entry, job, warn); });
    parts.push_back({entry.name,
                     std::move(entry.columns),
                     std::move(model),
                     {},
                     entry.relative_rate,
                     entry.genetic_code});
  }
  return parts;
}

void require_each_site_once(const std::vector<Part>& parts, std::size_t length) {
  std::vector<const Part*> owner(length);
  for (const Part& part : parts) {
    for (const std::size_t column : part.columns) {
      if (owner[column]) {
        fail("site {} is in both of the partitions {} and {}", column + 1,
             shown(owner[column]->name), shown(part.name));
      }
      owner[column] = &part;
    }
  }
  const auto orphan = std::ranges::find(owner, nullptr);
  if (orphan != owner.end()) fail("site {} is in no partition", orphan - owner.begin() + 1);
}

}  // namespace

void declare_type(const AlignmentSpec& spec, Alignment& alignment) {
  if (spec.type) alignment.type = spec.type;
  if (spec.states && *spec.states != std::ssize(alignment.symbols)) {
    alignment.symbols = Alphabet::standard(*spec.states).symbols;
  }
}

Alignment load_alignment(const Job& job, const Warn& warn) {
  const AlignmentSpec& spec = job.alignment;
  if (!spec.path && spec.sequences.empty()) {
    fail("{}: there are no sequences: give the key 'alignment', or --alignment", job.name);
  }
  Alignment alignment = spec.path ? read_alignment(*spec.path, warn)
                                  : Alignment{spec.sequences, job.name + ": alignment.sequences"};
  alignment.validate();
  declare_type(spec, alignment);
  return alignment;
}

TreeReader open_trees(const Job& job, const Warn& warn) {
  return job.tree_is_text ? TreeReader::from_text(job.tree, job.name + ": tree", warn)
                          : TreeReader(job.tree, warn);
}

std::vector<double> load_dates(const Job& job, const Tree& tree, const Warn& warn) {
  if (job.date_table) return dates_from_table(Text::open(*job.date_table), tree.tip_names(), warn);
  if (job.date_pattern) return dates_from_names(*job.date_pattern, tree.tip_names(), warn);
  return {};
}

std::vector<Part> parts_of(const Job& job, const Alignment& alignment, std::size_t length,
                           const Warn& warn) {
  std::vector<Part> parts = listed_parts(job, length, warn);
  if (parts.empty()) {
    parts.push_back({.model = job.model.value()});
  } else {
    at_place(job.partition_file.value_or(job.name).string(),
             [&] { require_each_site_once(parts, length); });
  }
  for (Part& part : parts) {
    part.alphabet = alphabet_of(part, alignment, warn);
    part.alphabet.genetic_code = part.genetic_code.value_or(job.alignment.genetic_code);
    part.alphabet.ambiguity_is_missing = job.alignment.ambiguity_is_missing;
  }
  return parts;
}

}  // namespace felsen::job
