#include "felsen/partitions.h"

#include <algorithm>

#include "felsen/io.h"
#include "src/io/partitions.h"
#include "src/phylo/alphabet.h"
#include "src/phylo/concatenation.h"
#include "src/phylo/marks.h"
#include "src/phylo/names.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

/// RAxML names only the kind of data, and a NEXUS label need not be a model at all.
Model model_of(const PartitionEntry& entry, const std::optional<Model>& otherwise,
               const std::filesystem::path& folder, const Warn& warn) {
  const std::string label = to_upper(entry.model);
  const bool names_data = label == "DNA" || label == "DNAX" || label == "DNAF" || label == "MULTI";
  if (otherwise && (names_data || label.empty())) return *otherwise;
  if (label.empty()) fail("it has no model; give one in the file, or as the job's 'model'");
  if (names_data) return Model::parse(label == "MULTI" ? "Mk" : label == "DNAX" ? "GTR+FO" : "GTR");
  try {
    return Model::parse(entry.model, folder);
  } catch (const InputError&) {
    if (!otherwise || label.find_first_of("+{") != std::string::npos) throw;
    tell(warn, "{}: {} is not a model, so the job's is used", entry.place, shown(entry.model));
    return *otherwise;
  }
}

void require_column(std::size_t column, std::size_t length, const PartitionSpec& spec) {
  if (column < length) return;
  fail("the partition {} has the site {}, of only {}", shown(spec.name), column + 1, length);
}

/// For each column, its partition or null. Throws if one has two.
std::vector<const PartitionSpec*> owners_of(const std::vector<PartitionSpec>& specs,
                                            std::size_t length) {
  if (specs.size() == 1 && specs[0].columns.empty()) return {};
  std::vector<const PartitionSpec*> owner(length);
  for (const PartitionSpec& spec : specs) {
    if (spec.columns.empty()) fail("the partition {} has no sites", shown(spec.name));
    for (const std::size_t column : spec.columns) {
      require_column(column, length, spec);
      if (owner[column]) {
        fail("site {} is in both of the partitions {} and {}", column + 1,
             shown(owner[column]->name), shown(spec.name));
      }
      owner[column] = &spec;
    }
  }
  return owner;
}

/// With its sets of states written out, so that rows may differ in length.
Alignment own_characters(const PartitionSpec& spec, const Alignment& alignment) {
  alignment.validate();
  require_column(std::ranges::max(spec.columns), alignment.length(), spec);
  Alignment own{{},
                alignment.source + ", in the partition " + shown(spec.name),
                alignment.type,
                alignment.symbols};
  for (const Sequence& sequence : alignment.sequences) {
    std::string& characters = own.sequences.emplace_back().characters;
    for (const std::size_t column : spec.columns) {
      const std::string* set = set_behind(sequence.characters[column], alignment);
      set ? characters.append(*set) : characters.append(1, sequence.characters[column]);
    }
  }
  return own;
}

std::vector<PartitionSpec> specs_of(std::vector<PartitionEntry> entries,
                                    const std::filesystem::path& path,
                                    const std::optional<Model>& model, int genetic_code,
                                    const Warn& warn) {
  std::vector<PartitionSpec> specs;
  std::size_t length = 0;
  for (PartitionEntry& entry : entries) {
    Model own = at_place(entry.place + ": the partition " + shown(entry.name),
                         [&] { return model_of(entry, model, path.parent_path(), warn); });
    length = std::max(length, entry.columns.back() + 1);
    specs.push_back({entry.name, std::move(entry.columns), std::move(own), entry.relative_rate,
                     entry.genetic_code.value_or(genetic_code)});
  }
  at_place(path.string(), [&] { owners_of(specs, length); });
  return specs;
}

}  // namespace

Alphabet PartitionSpec::alphabet_for(const Alignment& alignment, const Warn& warn) const {
  Alphabet alphabet = columns.empty() || alignment.sequences.empty()
                          ? model.alphabet_for(alignment, warn)
                          : model.alphabet_for(own_characters(*this, alignment), warn);
  alphabet.genetic_code = genetic_code;
  alphabet.ambiguity_is_missing = ambiguity_is_missing;
  return alphabet;
}

std::vector<std::size_t> parse_columns(std::string_view sites, std::size_t length) {
  return parse_sites(sites, length);
}

std::vector<PartitionSpec> read_partitions(const std::filesystem::path& path, std::size_t length,
                                           const std::optional<Model>& model, int genetic_code,
                                           const Warn& warn) {
  return specs_of(read_partitions(Text::open(path), length), path, model, genetic_code, warn);
}

std::vector<PartitionSpec> read_partitions(const std::filesystem::path& path, Alignment& alignment,
                                           const std::vector<std::string>& taxa,
                                           const std::optional<Model>& model, int genetic_code,
                                           const Warn& warn) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  std::map<fs::path, ColumnBlock> blocks;
  if (alignment.length() > 0) {
    blocks[fs::weakly_canonical(alignment.source, ignored)] = {0, alignment.length()};
  }
  const auto locate = [&](const std::string& name) {
    const fs::path file = path.parent_path() / name;
    const auto [block, is_new] = blocks.try_emplace(fs::weakly_canonical(file, ignored));
    if (!is_new) return block->second;
    Alignment more = read_alignment(file, warn);
    if (blocks.size() == 2) rename_for_tips(taxa, alignment);
    if (blocks.size() >= 2) rename_for_tips(taxa, more);
    block->second = {alignment.length(), more.length()};
    append_columns(alignment, more);
    if (blocks.size() > 1) alignment.source = "the joined files of " + path.string();
    return block->second;
  };
  return specs_of(read_partitions(Text::open(path), alignment.length(), locate), path, model,
                  genetic_code, warn);
}

std::vector<std::size_t> columns_left_out(const std::vector<PartitionSpec>& specs,
                                          std::size_t length) {
  const std::vector<const PartitionSpec*> owners = owners_of(specs, length);
  std::vector<std::size_t> columns;
  for (std::size_t column = 0; column < owners.size(); ++column) {
    if (!owners[column]) columns.push_back(column);
  }
  return columns;
}

std::vector<Partition> make_partitions(const Alignment& alignment,
                                       const std::vector<std::string>& taxa,
                                       const std::vector<PartitionSpec>& specs, const Warn& warn) {
  if (const auto columns = columns_left_out(specs, alignment.length()); !columns.empty()) {
    tell(warn, "{}: sites that are in no partition are left out: {}", alignment.source,
         shown_sites(columns));
  }
  std::set<std::string> said;
  const Warn once = [&](const std::string& text) {
    if (said.insert(text).second) tell(warn, "{}", text);
  };
  std::vector<Partition> partitions;
  for (const PartitionSpec& spec : specs) {
    if (spec.name.empty() && spec.relative_rate != 1)
      fail("a relative_rate needs a partition with a name");
    partitions.push_back(
        {spec.name,
         SitePatterns(alignment, spec.alphabet_for(alignment, warn), taxa, spec.columns, once),
         spec.model, spec.relative_rate, spec.linked});
  }
  return partitions;
}

std::vector<Partition> make_partitions_for(const Alignment& alignment, const Tree& tree,
                                           const std::vector<PartitionSpec>& specs,
                                           const Warn& warn) {
  std::vector<Partition> partitions = make_partitions(alignment, tree.tip_names(), specs, warn);
  if (partitions.empty()) return partitions;
  const int highest = std::ranges::max(marks_of(tree, partitions[0].patterns));
  for (Partition& partition : partitions) partition.model.highest_mark = highest;
  return partitions;
}

}  // namespace felsen
