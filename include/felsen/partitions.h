// Dividing an alignment's sites among models.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "felsen/alignment.h"
#include "felsen/model.h"
#include "felsen/tree.h"

#pragma GCC visibility push(default)
namespace felsen {

/// Sites with a model of their own. Branch lengths are shared.
struct Partition {
  /// Its parameters are named `NAME.kappa`, and it has one more, `NAME.relative_rate`.
  /// A partition without a name has plain names, and must be the only one.
  std::string name;
  SitePatterns patterns;
  Model model;
  double relative_rate = 1;
  /// Its parameters that it shares with the other partitions that list them. Such a one has its
  /// plain name, and the first one's value.
  std::vector<std::string> linked;
};

/// A partition before its taxa are known.
struct PartitionSpec {
  std::string name;
  /// Counted from 0. Empty means all.
  std::vector<std::size_t> columns;
  Model model;
  double relative_rate = 1;
  /// As for an `Alphabet`.
  int genetic_code = 1;
  bool ambiguity_is_missing = false;
  std::vector<std::string> linked;

  /// That in which its model reads its own columns.
  Alphabet alphabet_for(const Alignment& alignment, const Warn& warn = {}) const;
};

// All of these throw `InputError`. `length` is that of the alignment.

/// From a list such as `1-999\3, 1000-.`, which counts from 1.
std::vector<std::size_t> parse_columns(std::string_view sites, std::size_t length);

/// From a RAxML or NEXUS partition file. `model` and `genetic_code` serve those that name none.
std::vector<PartitionSpec> read_partitions(const std::filesystem::path& path, std::size_t length,
                                           const std::optional<Model>& model = {},
                                           int genetic_code = 1, const Warn& warn = {});

/// The same where NEXUS charsets may name files of their own, whose columns are appended to
/// `alignment`. That may be empty at first. Sequences that match the same of `taxa` are joined, and
/// one that a file lacks is missing data there.
std::vector<PartitionSpec> read_partitions(const std::filesystem::path& path, Alignment& alignment,
                                           const std::vector<std::string>& taxa,
                                           const std::optional<Model>& model = {},
                                           int genetic_code = 1, const Warn& warn = {});

/// The columns that none of them has. Throws if one is in two.
std::vector<std::size_t> columns_left_out(const std::vector<PartitionSpec>& specs,
                                          std::size_t length);

/// Compresses the sequences that match `taxa`, and warns of the others, and of columns that are
/// left out. No column may be in two.
std::vector<Partition> make_partitions(const Alignment& alignment,
                                       const std::vector<std::string>& taxa,
                                       const std::vector<PartitionSpec>& specs,
                                       const Warn& warn = {});

/// The same for the tips of a tree, whose marks also set each model's `highest_mark`.
std::vector<Partition> make_partitions_for(const Alignment& alignment, const Tree& tree,
                                           const std::vector<PartitionSpec>& specs,
                                           const Warn& warn = {});

}  // namespace felsen
#pragma GCC visibility pop
