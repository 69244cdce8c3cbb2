#include "src/phylo/lengths.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {

bool has_lengths(const Tree& tree) {
  return std::ranges::all_of(tree.lengths(), [](double length) { return std::isfinite(length); });
}

std::vector<double> depths_of(const Tree& tree, std::span<const double> lengths) {
  std::vector<double> depths(tree.root() + 1);
  for (const int node : std::views::reverse(tree.postorder())) {
    if (node != tree.root()) depths[node] = depths[tree.parents()[node]] + lengths[node];
  }
  return depths;
}

void require_lengths(const Tree& tree) {
  for (int branch = 0; branch < tree.branch_count(); ++branch) {
    const double length = tree.lengths()[branch];
    if (length >= 0 && std::isfinite(length)) continue;
    const std::string name = shown(tree.branch_names()[branch]);
    if (std::isnan(length)) fail("the branch to {} has no length", name);
    fail("the branch to {} has the length {}, which is {}", name, length,
         length < 0 ? "negative" : "not finite");
  }
}

}  // namespace felsen
