// What the command says of its models and its keys, all from their declarations.
#pragma once

#include <string>

namespace felsen::job {

/// Each model with its parameters, for people.
std::string list_models();

/// The JSON schema of jobs: docs/job.schema.json, with the models' keys brought up to date.
std::string schema();

}  // namespace felsen::job
