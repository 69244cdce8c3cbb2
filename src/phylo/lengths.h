// Facts about the lengths of a tree.
#pragma once

#include <span>
#include <vector>

#include "felsen/tree.h"

namespace felsen {

/// Whether no length is missing.
bool has_lengths(const Tree& tree);
/// Each node's distance from the root.
std::vector<double> depths_of(const Tree& tree, std::span<const double> lengths);

}  // namespace felsen
