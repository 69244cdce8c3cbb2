// A job of the felsen command, checked as far as it can be without its files.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "felsen/date.h"
#include "felsen/inference.h"
#include "felsen/job.h"
#include "felsen/likelihood.h"
#include "felsen/priors.h"
#include "src/io/text.h"

namespace felsen::job {

/// The version of the formats of jobs and of results.
inline constexpr int kFormat = 1;

struct AlignmentSpec {
  std::optional<std::filesystem::path> path;
  std::optional<std::string> text;
  std::vector<Sequence> sequences;
  std::optional<DataType> type;
  std::optional<int> states;
  int genetic_code = 1;
  bool ambiguity_is_missing = false;
};

struct ListedPartition {
  std::string name;
  std::string sites;
  std::optional<Model> model;
  double relative_rate = 1;
};

/// A path, or Newick text.
struct TreeSource {
  std::string path_or_text;
  bool is_text = false;
};

struct SearchKeys {
  std::size_t starts = 1;
  std::size_t bootstrap = 0;
  std::optional<TreeSource> constraint;
  std::vector<std::string> outgroup;
};

/// What a command needs of a job: a tree and a model, a tree and any models, or neither.
enum class Needs : std::uint8_t { kOneModel, kAnyModels, kOnlyData };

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
  std::optional<std::string> method;
  std::optional<std::string> chains;
  std::optional<std::string> warmup;
  std::optional<std::string> draws;
  bool skips_standard_errors = false;
  std::vector<std::string> models;
  std::optional<std::string> starts;
  std::optional<std::string> bootstrap;
  std::optional<std::string> constraint;
  std::vector<std::string> outgroup;
  std::optional<std::string> dates;
  std::optional<std::string> root;
  Needs needs = Needs::kOneModel;
};

/// One of the first three.
struct DateSource {
  std::optional<std::filesystem::path> path;
  std::optional<std::string> text;
  std::optional<std::string> pattern;
  bool are_ages = false;
};

struct Job {
  /// For messages.
  std::string name = "the job";
  AlignmentSpec alignment;
  /// Only `search` and `date` may have none.
  std::optional<TreeSource> tree;
  /// With partitions, it serves those that name none.
  std::optional<Model> model;
  /// For `compare`, in its place.
  std::vector<Model> models;
  /// By name. They replace the partitions' own.
  std::map<std::string, Model> partition_models;
  std::vector<ListedPartition> partitions;
  std::optional<std::filesystem::path> partition_file;
  std::vector<std::string> linked;
  /// Without the dates, which depend on the tree.
  PosteriorOptions posterior;
  std::optional<DateSource> dates;
  std::optional<Rooting> root;
  Request request;
  bool wants_prior_gradient = false;
  std::optional<bool> standard_errors;
  bool wants_support = false;
  SamplerOptions sampler;
  SearchKeys search;
  JobFiles files;
  EngineOptions options{.threads = 0};
  std::optional<std::uint64_t> seed;
  std::optional<std::size_t> sites;
  /// What it was made from.
  std::string text;
  std::filesystem::path folder;
  Overrides overrides;
};

/// For the commands that take a tree as it is written.
void require_kept_root(const Job& job);

/// Paths in the text are relative to `folder`. Throws an `InputError` that names the line or key.
Job parse_job(Text text, const std::filesystem::path& folder, const Overrides& overrides = {});
/// From a file, from standard input for `-`, or from the flags alone for an empty path.
/// Several processes have the standard input of the first.
Job read_job(const std::string& file, const Overrides& overrides,
             const ProcessGroup& processes = {});

}  // namespace felsen::job
