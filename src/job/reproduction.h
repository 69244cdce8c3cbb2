// A job that starts where a fit ended.
#pragma once

#include <filesystem>
#include <string>

#include "felsen/search.h"
#include "src/job/job.h"

namespace felsen::job {

/// The text of `job` with the flags that bear on its result, these values, and the tree of
/// `tree_file`. It is to be stored beside that file, and its paths are relative to there.
std::string reproduction(const Job& job, const Parameters& values,
                         const std::filesystem::path& tree_file);
/// The same with the models that were chosen.
std::string reproduction(const Job& job, const Search& found,
                         const std::filesystem::path& tree_file);
/// Likewise a job for `sample`, in which every tip has its date from `table`.
std::string reproduction(const Job& job, const Dating& dating,
                         const std::filesystem::path& tree_file,
                         const std::filesystem::path& table);

}  // namespace felsen::job
