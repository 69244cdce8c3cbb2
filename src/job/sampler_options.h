// The key `sampler`, and its flags.
#pragma once

#include "src/io/field.h"
#include "src/job/job.h"

namespace felsen::job {

SamplerOptions read_sampler(const std::optional<Field>& sampler, const Overrides& overrides);

}  // namespace felsen::job
