// What the writer and the reader of a run's files share.
#pragma once

#include <fmt/core.h>

#include <string>

#include "felsen/sample.h"

namespace felsen::report {

inline constexpr const char* kStateSuffix = ".state";

inline std::string log_suffix(std::size_t chain) { return fmt::format(".{}.log", chain + 1); }
inline std::string trees_suffix(std::size_t chain) { return fmt::format(".{}.trees", chain + 1); }

/// The content of the state's file, which counts the draws but does not hold them.
std::string state_json(const Checkpoint& run);

}  // namespace felsen::report
