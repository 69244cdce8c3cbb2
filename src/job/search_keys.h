// The key `search` of a job, and its flags.
#pragma once

#include "src/io/field.h"
#include "src/job/job.h"

namespace felsen::job {

/// A path, or Newick text.
TreeSource read_tree_source(const Field& field, const std::filesystem::path& folder);

SearchKeys read_search(const std::optional<Field>& search, const std::filesystem::path& folder,
                       const Overrides& overrides);

}  // namespace felsen::job
