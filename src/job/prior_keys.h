// The keys of a job that describe clocks and priors.
#pragma once

#include <filesystem>

#include "src/io/field.h"
#include "src/job/job.h"

namespace felsen::job {

/// Reads `clock`, `tree_prior`, `priors`, `calibrations`, `parameters` and `fixed`.
void read_prior_keys(const Field& root, const std::filesystem::path& folder, Job& job);

}  // namespace felsen::job
