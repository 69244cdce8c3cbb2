// How often other trees have a tree's branches, or nearly so.
#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "felsen/branch_support.h"
#include "src/phylo/clades.h"
#include "src/phylo/names.h"
#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

/// For each of a replicate's tips in post-order, its place among the tree's.
std::vector<int> places_in(const std::unordered_map<std::string_view, int>& places,
                           const Tree& replicate) {
  std::vector<int> found;
  for (const std::string& name : tips_in_postorder(replicate)) {
    const auto place = places.find(name);
    if (place == places.end()) fail("only a replicate has {}", shown(name));
    found.push_back(place->second);
  }
  if (found.size() != places.size()) fail("a replicate lacks some of the tree's tips");
  return found;
}

/// The fewest tips that must change sides for one of `others` to be the clade.
int transfer_distance(Clade clade, std::span<const int> places, std::span<const Clade> others) {
  const int tips = static_cast<int>(places.size());
  std::vector<int> before = {0};
  before.reserve(tips + 1);
  for (const int place : places) {
    before.push_back(before.back() + (clade.contains(place) ? 1 : 0));
  }
  int least = tips;
  for (const Clade other : others) {
    const int apart = clade.size() + other.size() - 2 * (before[other.end] - before[other.first]);
    least = std::min({least, apart, tips - apart});
  }
  return least;
}

}  // namespace

BranchSupport count_branches(const Tree& tree, std::span<const Tree> replicates) {
  if (replicates.empty()) return {};
  const std::vector<Clade> clades = clades_of(tree);
  const std::vector<std::string> tips = tips_in_postorder(tree);
  const auto places = places_of(tips);
  // With all but one of its smaller side moved, a branch is a tip's.
  const auto most_apart = [&](int node) {
    return clades[node].smaller_side(clades.back().size()) - 1;
  };

  std::vector<double> matches(tree.branch_count());
  std::vector<double> distances(tree.branch_count());
  for (const Tree& replicate : replicates) {
    const std::vector<int> own_places = places_in(places, replicate);
    const std::vector<Clade> own_clades = clades_of(replicate);
    for (int node = 0; node < tree.root(); ++node) {
      if (most_apart(node) < 1) continue;
      const int distance = transfer_distance(clades[node], own_places, own_clades);
      matches[node] += distance == 0 ? 1 : 0;
      distances[node] += distance;
    }
  }
  BranchSupport support;
  const auto count = static_cast<double>(replicates.size());
  for (int node = 0; node < tree.root(); ++node) {
    const bool is_inner = most_apart(node) > 0;
    support.bootstrap.push_back(is_inner ? matches[node] / count : std::nan(""));
    support.transfer.push_back(is_inner ? 1 - distances[node] / count / most_apart(node)
                                        : std::nan(""));
  }
  return support;
}

}  // namespace felsen
