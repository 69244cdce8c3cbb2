// A job of the felsen command, checked as far as it can be without its files.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "felsen/likelihood.h"
#include "src/io/text.h"

namespace felsen::job {

/// The version of the formats of jobs and of results.
inline constexpr int kFormat = 1;

struct AlignmentSpec {
  std::optional<std::filesystem::path> path;
  std::vector<Sequence> sequences;
  std::optional<DataType> type;
  std::optional<int> states;
  int genetic_code = 1;
  bool ambiguity_is_missing = false;
};

struct PartitionSpec {
  std::string name;
  std::string sites;
  std::optional<Model> model;
  double relative_rate = 1;
};

struct Job {
  /// For messages.
  std::string name = "the job";
  AlignmentSpec alignment;
  /// A path, or Newick text.
  std::string tree;
  bool tree_is_text = false;
  /// With partitions, it serves those that name none.
  std::optional<Model> model;
  std::vector<PartitionSpec> partitions;
  std::optional<std::filesystem::path> partition_file;
  Request request;
  std::vector<std::string> fixed;
  EngineOptions options{.threads = 0};
  std::optional<std::uint64_t> seed;
  std::optional<std::size_t> sites;
};

/// Flags, which override the keys of the same meaning. Their paths are relative to the working
/// directory.
struct Overrides {
  std::optional<std::string> alignment;
  std::optional<std::string> tree;
  std::optional<std::string> model;
  std::vector<std::string> outputs;
  std::optional<std::string> engine;
  std::optional<std::string> threads;
  std::optional<std::string> seed;
  std::optional<std::string> sites;
};

/// Paths in the text are relative to `folder`. Throws an `InputError` that names the line or key.
Job parse_job(Text text, const std::filesystem::path& folder, const Overrides& overrides = {});
/// From a file, from standard input for `-`, or from the flags alone for an empty path.
Job read_job(const std::string& file, const Overrides& overrides);

}  // namespace felsen::job
