#include "src/analyses/date/genealogy.h"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <map>

#include "src/likelihood/draft_tree.h"
#include "src/phylo/rooting.h"

namespace felsen {
namespace {

/// A smaller count is what the optimiser left of zero.
constexpr double kLeastChange = 0.05;

// For `count * log(length) - sites * length`, the sites are minus the slope of `length * slope`.
Changes changes_at(DraftTree& draft, Port port) {
  const DraftModel& model = draft.model();
  const double length = draft.tree().length(port);
  const double at = std::max(length, model.shortest_length());
  const kernels::Slopes slopes = model.slopes(draft.curve(port), at);
  const double sites =
      std::clamp(-slopes.first - at * slopes.second, 1e-3 * model.site_count(), model.site_count());
  return {length * model.site_count() < kLeastChange ? 0 : length * sites, sites, port};
}

}  // namespace

Genealogy::Genealogy(const Likelihood& likelihood, const Tree& tree, const Parameters& of_models) {
  std::vector<Port> ports;
  DraftModel model(likelihood, of_models);
  DraftTree draft(model, UnrootedTree(tree, likelihood.partitions()[0].patterns.taxa(), &ports));
  const UnrootedTree& unrooted = draft.tree();
  const int taxa = unrooted.taxon_count();
  const auto number_of = [&](Port port) { return port < taxa ? port : taxa + (port - taxa) / 3; };
  nodes.resize(2 * taxa - 1);

  const Port first = ports[tree.children(tree.root())[0]];
  const auto adopt = [&](int parent, std::array<Port, 2> children) {
    nodes[parent].children = {number_of(children[0]), number_of(children[1])};
    for (const int child : nodes[parent].children) nodes[child].parent = parent;
  };
  adopt(root(), {first, unrooted.across(first)});
  double counts = 0;
  double lengths = 0;
  for (const Port top : {first, unrooted.across(first)}) {
    for (const Port port : unrooted.preorder(top)) {
      const Changes& own = nodes[number_of(port)].changes = changes_at(draft, port);
      if (unrooted.is_tip(port)) continue;
      adopt(number_of(port), unrooted.children(port));
      counts += own.count;
      lengths += own.count / own.sites;
    }
  }
  // An inner branch without a change may come to lie anywhere in its polytomy.
  for (int node = taxa; node < root(); ++node) {
    if (nodes[node].changes.count == 0)
      nodes[node].changes.sites = counts > 0 ? counts / lengths : model.site_count();
  }
  const auto [a, b] = nodes.back().children;
  nodes[std::max(a, b)].changes = nodes[std::min(a, b)].changes;
}

void Genealogy::exchange(int a, int b) {
  std::ranges::replace(nodes[nodes[a].parent].children, a, b);
  std::ranges::replace(nodes[nodes[b].parent].children, b, a);
  std::swap(nodes[a].parent, nodes[b].parent);
}

std::vector<int> Genealogy::inner_nodes() const {
  std::vector<int> order = {root()};
  order.reserve(tips());
  for (std::size_t done = 0; done < order.size();) {
    for (const int child : nodes[order[done++]].children) {
      if (child >= tips()) order.push_back(child);
    }
  }
  std::ranges::reverse(order);
  return order;
}

Tree Genealogy::tree(const std::vector<std::string>& taxa, std::vector<int>& numbers) const {
  std::vector<int> parents;
  std::vector<double> durations;
  for (const Node& node : nodes) {
    parents.push_back(node.parent);
    durations.push_back(node.parent < 0 ? 0 : nodes[node.parent].height - node.height);
  }
  return in_postorder(parents, durations, taxa, numbers);
}

std::vector<std::vector<int>> Genealogy::find_polytomies(const std::vector<bool>& held) {
  const auto other_end = [&](int node) {
    return nodes[node].parent == root() ? sibling(node) : nodes[node].parent;
  };
  const auto is_within = [&](int node) {
    const bool is_held = held[node] || (nodes[node].parent == root() && held[sibling(node)]);
    return nodes[node].changes.count == 0 && other_end(node) >= tips() && !is_held;
  };
  boost::disjoint_sets_with_storage<> sets(nodes.size());
  for (int node = tips(); node < root(); ++node) {
    if (is_within(node)) sets.union_set(node, other_end(node));
  }
  std::map<int, std::vector<int>> members;
  for (int node = tips(); node < root(); ++node) {
    members[sets.find_set(node)].push_back(node);
    if (is_within(node)) nodes[node].changes.name = -1 - sets.find_set(node);
  }
  std::vector<std::vector<int>> polytomies;
  for (auto& [first, own] : members) {
    if (own.size() > 1) polytomies.push_back(std::move(own));
  }
  return polytomies;
}

}  // namespace felsen
