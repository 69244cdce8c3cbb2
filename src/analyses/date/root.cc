#include "src/analyses/date/root.h"

#include "src/analyses/date/regression.h"
#include "src/analyses/fit/rough_fit.h"
#include "src/phylo/names.h"
#include "src/support/fail.h"

namespace felsen {
namespace {

std::vector<int> nodes_of(const std::vector<std::string>& names, const Tree& tree) {
  if (names.empty()) fail("the outgroup is empty");
  Alignment tips{.source = "the tree"};
  std::vector<int> nodes;
  for (int node = 0; node < tree.root(); ++node) {
    if (!tree.is_tip(node)) continue;
    tips.sequences.push_back({tree.labels()[node]});
    nodes.push_back(node);
  }
  std::vector<int> found;
  for (const std::size_t row :
       at_place("the outgroup", [&] { return match_names(names, tips, {}); })) {
    found.push_back(nodes[row]);
  }
  return found;
}

}  // namespace

Tree rooted_as_fitted(const Tree& tree, const Rooting& rooting, const DateRanges& dates) {
  switch (rooting.kind) {
    case Rooting::kKeep:
      return tree;
    case Rooting::kMidpoint:
      return rerooted(tree, midpoint(tree));
    case Rooting::kOutgroup:
      return rerooted(tree, beside(tree, nodes_of(rooting.outgroup, tree)));
    case Rooting::kBest:
      break;
  }
  const std::vector<double> times = middle_dates(tree, dates);
  const std::vector<double> known = regress(tree, times).times;
  if (known.empty() || std::ranges::min(known) == std::ranges::max(known)) {
    fail("the best root needs tips of different dates; keep the root, or give an outgroup");
  }
  return rerooted(tree, best_root(tree, trusted_times(tree, times, true)));
}

Tree rooted(const Likelihood& likelihood, const Tree& tree, const Rooting& rooting,
            const DateRanges& dates) {
  if (rooting.kind == Rooting::kKeep) return tree;
  return rooted_as_fitted(rough_fit(likelihood, tree, {}, Effort::kNearestPeak).tree, rooting,
                          dates);
}

}  // namespace felsen
