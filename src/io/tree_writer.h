// Writing trees as Newick and NEXUS.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "felsen/tree.h"

namespace felsen {

/// With `[&...]` around each node's note, unless that is empty. `notes` may be empty too.
std::string to_newick(const Tree& tree, std::span<const std::string> notes);

/// A NEXUS file of trees is its start, any number of lines, and this end.
inline constexpr std::string_view kNexusTreesEnd = "End;\n";
std::string nexus_trees_start(const Tree& tree);
/// Its tips are numbered as the start translates them.
std::string nexus_tree_line(const std::string& name, const Tree& tree, bool is_rooted,
                            std::span<const std::string> notes = {});

}  // namespace felsen
