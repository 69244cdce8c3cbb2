// The keys of a job that describe clocks and priors.
#pragma once

#include <filesystem>

#include "src/io/field.h"
#include "src/job/job.h"

namespace felsen::job {

/// Reads `clock`, `tree_prior`, `priors`, `calibrations`, `parameters` and `fixed`.
void read_prior_keys(const Field& root, const std::filesystem::path& folder,
                     const Overrides& overrides, Job& job);

/// The key `root`, or its flags.
std::optional<Rooting> read_rooting(const std::optional<Field>& key, const Overrides& overrides);

}  // namespace felsen::job
