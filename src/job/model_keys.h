// The keys of a job that describe a model. Those of its parameters come from their declarations.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "felsen/catalog.h"
#include "felsen/model.h"
#include "src/io/field.h"

namespace felsen::job {

/// A model string, or an object.
Model read_model(const Field& field, const std::filesystem::path& folder);

/// The model of that kind which `field` names.
ModelDescription chosen_model(const Field& field, ModelKind kind);

/// The names of all their parameters and constants, after `others`.
std::vector<std::string> keys_of(const std::vector<ModelDescription>& models,
                                 std::vector<std::string> others);

}  // namespace felsen::job
