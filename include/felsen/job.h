// The command's jobs, for programs. docs/jobs.md has their keys and their results.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "felsen/sample.h"

#pragma GCC visibility push(default)
namespace felsen {

/// As the flags `--prefix`, `--overwrite`, `--resume`, `--mcmctree` and `--ancestors`.
struct JobFiles {
  /// Empty if no files are wanted.
  std::string prefix;
  bool may_overwrite = false;
  bool resumes = false;
  bool wants_mcmctree = false;
  bool wants_ancestors = false;
};

struct JobResult {
  /// A JSON object or, from `simulate`, FASTA.
  std::string text;
  /// HTML, from `fit`, `search`, `date` and `sample`.
  std::string page;
  Draws draws;
};

struct JobResults {
  /// One for each tree, or for each model that is compared.
  std::vector<JobResult> each;
  /// A few lines for people, or empty.
  std::string summary;
};

/// Does what `felsen COMMAND` does with this JSON, whose paths are relative to `folder`. One tree
/// of many that fails is warned of. Throws `InputError`, or `std::system_error` for the files.
JobResults run_job(std::string_view command, std::string_view job,
                   const std::filesystem::path& folder = {}, const JobFiles& files = {},
                   const Monitor& monitor = {});

/// What a job says of its first tree: the parts of a `Posterior`.
struct JobModel {
  Likelihood likelihood;
  Tree tree;
  PosteriorOptions options;
};
/// Throws `InputError`.
JobModel load_job(std::string_view job, const std::filesystem::path& folder = {},
                  const Warn& warn = {});

}  // namespace felsen
#pragma GCC visibility pop
