// The keys of a job that describe clocks, priors and samplers.
#pragma once

#include <filesystem>

#include "src/job/field.h"
#include "src/job/job.h"

namespace felsen::job {

/// Reads `clock`, `tree_prior`, `priors`, `calibrations`, `parameters` and `fixed`.
void read_assumptions(const Field& root, const std::filesystem::path& folder, Job& job);

SamplerOptions read_sampler(const std::optional<Field>& sampler, const Overrides& overrides);

/// As jobs spell them, in the order of `Method`.
const std::vector<std::string>& method_names();

}  // namespace felsen::job
