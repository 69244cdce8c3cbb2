// A job that starts where a fit ended.
#pragma once

#include <filesystem>
#include <string>

#include "src/job/job.h"

namespace felsen::job {

/// The text of `job` with the flags that bear on its result, these values, and the tree of
/// `tree_file`. It is to be stored beside that file, and its paths are relative to there.
std::string reproduction(const Job& job, const Parameters& values,
                         const std::filesystem::path& tree_file);

}  // namespace felsen::job
