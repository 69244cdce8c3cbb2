// Matching the tips of a tree to sequences.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "felsen/alignment.h"

namespace felsen {

/// For each tip, the sequence of the same name or, failing that, the one whose name starts with
/// that word or differs only by underscores for spaces. Warns of sequences that are left out.
std::vector<std::size_t> match_names(const std::vector<std::string>& tips,
                                     const Alignment& alignment, const Warn& warn);

}  // namespace felsen
