// The key `sampler`, and its flags.
#pragma once

#include "src/job/field.h"
#include "src/job/job.h"

namespace felsen::job {

SamplerOptions read_sampler(const std::optional<Field>& sampler, const Overrides& overrides);

/// As jobs spell them, in the order of `Method`.
const std::vector<std::string>& method_names();

}  // namespace felsen::job
