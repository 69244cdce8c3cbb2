#include "src/analyses/search/taxa.h"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <optional>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "src/phylo/clades.h"
#include "src/phylo/names.h"
#include "src/phylo/pattern_data.h"
#include "src/phylo/unrooted_tree.h"
#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

const std::vector<std::string>& names_in(const std::vector<Partition>& partitions) {
  return partitions[0].patterns.taxa();
}

std::vector<Partition> only(std::vector<Partition> partitions, const std::vector<int>& taxa) {
  if (taxa.size() == names_in(partitions).size()) return partitions;
  for (Partition& own : partitions) own.patterns = some_taxa(own.patterns, taxa);
  return partitions;
}

bool has_data(const std::vector<Partition>& partitions, int taxon) {
  for (const Partition& partition : partitions) {
    for (std::size_t pattern = 0; pattern < partition.patterns.size(); ++pattern) {
      if (std::ranges::min(partition.patterns.partials(taxon, pattern)) < 1) return true;
    }
  }
  return false;
}

/// For each taxon, the first that has the same data.
std::vector<int> first_copies(const std::vector<Partition>& partitions) {
  const auto hash = [&](int taxon) {
    std::size_t sum = 0;
    for (const Partition& partition : partitions) {
      const std::span codes = PatternData::of(partition.patterns).codes_of(taxon);
      boost::hash_range(sum, codes.begin(), codes.end());
    }
    return sum;
  };
  const auto are_same = [&](int a, int b) {
    return std::ranges::all_of(partitions, [&](const Partition& partition) {
      const PatternData& data = PatternData::of(partition.patterns);
      return data.first_rows[a] == data.first_rows[b] &&
             std::ranges::equal(data.codes_of(a), data.codes_of(b));
    });
  };
  std::unordered_set<int, decltype(hash), decltype(are_same)> seen(0, hash, are_same);
  std::vector<int> firsts(names_in(partitions).size());
  for (int taxon = 0; taxon < std::ssize(firsts); ++taxon)
    firsts[taxon] = *seen.insert(taxon).first;
  return firsts;
}

std::vector<std::string> matched(const std::vector<std::string>& tips,
                                 const std::vector<std::string>& taxa, const char* place) {
  Alignment names;
  for (const std::string& name : taxa) names.sequences.push_back({name});
  std::vector<std::string> found;
  for (const std::size_t row : at_place(place, [&] { return match_names(tips, names, {}); })) {
    found.push_back(taxa[row]);
  }
  return found;
}

/// Its tips get these names in turn, and those that are not `kept` vanish. It is nothing if all do.
std::optional<Tree> pruned(const Tree& tree, const std::vector<std::string>& names,
                           const std::unordered_set<std::string_view>& kept) {
  std::vector<std::string> labels(tree.root() + 1);
  std::vector<int> tips(tree.root() + 1);
  for (int node = 0, tip = 0; node < tree.root(); ++node) {
    if (tree.is_tip(node)) tips[node] = kept.contains(labels[node] = names[tip++]) ? 1 : 0;
  }
  std::vector<int> numbers(tree.root() + 1);
  std::vector<int> nodes;
  for (const int node : tree.postorder()) {
    if (tips[node] == 0) continue;
    numbers[node] = static_cast<int>(nodes.size());
    if (node == tree.root()) break;
    nodes.push_back(node);
    tips[tree.parents()[node]] += tips[node];
  }
  std::vector<int> parents;
  std::vector<std::string> own_labels;
  for (const int node : nodes) {
    parents.push_back(numbers[tree.parents()[node]]);
    own_labels.push_back(labels[node]);
  }
  if (nodes.empty()) return std::nullopt;
  return Tree(parents, std::vector<double>(parents.size()), own_labels);
}

bool tells_something(const Tree& tree) {
  const std::vector<Clade> clades = clades_of(tree);
  return std::ranges::any_of(
      clades, [&](Clade clade) { return clade.smaller_side(clades.back().size()) > 1; });
}

/// The subtree that has just these tips, or else the first of them.
Port subtree_of(const UnrootedTree& tree, const std::vector<int>& tips, const Warn& warn) {
  std::vector<int> inside(tree.port_count());
  std::vector<int> sizes(tree.port_count(), 1);
  for (const int tip : tips) inside[tip] = 1;
  const auto outside = static_cast<Port>(std::ranges::find(inside, 0) - inside.begin());
  const std::vector<Port> order = tree.preorder(tree.across(outside));
  for (const Port port : std::views::reverse(order)) {
    if (!tree.is_tip(port)) {
      const auto [a, b] = tree.children(port);
      inside[port] = inside[a] + inside[b];
      sizes[port] = sizes[a] + sizes[b];
    }
    if (inside[port] != std::ssize(tips) || sizes[port] != inside[port]) continue;
    return tree.is_tip(tree.across(port)) ? tree.children(port)[0] : port;
  }
  tell(warn, "the outgroup is no clade of the tree, so only its first taxon is written first");
  return tips[0];
}

}  // namespace

Taxa::Taxa(const std::vector<Partition>& partitions, const SearchOptions& options,
           const Warn& warn) {
  if (partitions.empty()) fail("there are no partitions");
  const std::vector<std::string>& given = names_in(partitions);
  if (std::ranges::any_of(partitions,
                          [&](const auto& own) { return own.patterns.taxa() != given; })) {
    fail("the partitions must have the same taxa, in the same order");
  }
  std::vector<int> with_data;
  std::vector<std::string> blank;
  for (int taxon = 0; taxon < std::ssize(given); ++taxon) {
    has_data(partitions, taxon) ? with_data.push_back(taxon) : blank.push_back(given[taxon]);
  }
  if (!blank.empty()) {
    tell(warn, "sequences without any data have no place in a tree, and are left out: {}",
         shown_list(blank));
  }
  if (with_data.size() < 2) fail("a tree needs two sequences with data, not {}", with_data.size());
  all_ = only(partitions, with_data);
  const auto places = places_of(names_in(all_));

  std::vector<std::string> constrained;
  if (options.constraint)
    constrained = matched(options.constraint->tip_names(), given, "the constraint");
  const auto is_constrained = places_of(constrained);
  originals_ = first_copies(all_);
  int count = 0;
  for (int taxon = 0; taxon < std::ssize(originals_); ++taxon)
    count += originals_[taxon] == taxon ? 1 : 0;
  if (count == 1) tell(warn, "all sequences are the same, so any tree is as good as this one");
  std::vector<int> kept;
  for (int taxon = 0; taxon < std::ssize(originals_); ++taxon) {
    if (originals_[taxon] != taxon &&
        (count < 3 || is_constrained.contains(names_in(all_)[taxon]))) {
      originals_[taxon] = taxon;
      ++count;
    }
    if (originals_[taxon] == taxon) kept.push_back(taxon);
  }
  moved_ = only(all_, kept);

  const std::unordered_set<std::string_view> is_moved(names_in(moved_).begin(),
                                                      names_in(moved_).end());
  const auto add = [&](const Tree& tree, const std::vector<std::string>& names) {
    if (std::optional<Tree> own = pruned(tree, names, is_moved)) constraints_.push_back(*own);
  };
  if (options.constraint) add(*options.constraint, constrained);
  has_constraint_ = !constraints_.empty();
  if (options.constraint && !(has_constraint_ && tells_something(constraints_[0]))) {
    tell(warn,
         "the constraint has no effect: a clade needs two of its taxa inside, and two outside");
  }
  if (options.start) add(*options.start, matched(options.start->tip_names(), given, "the start"));

  std::vector<bool> is_outside(originals_.size());
  for (const std::string& name : matched(options.outgroup, given, "the outgroup")) {
    if (!places.contains(name)) fail("the outgroup {} has no data", shown(name));
    is_outside[originals_[places.at(name)]] = true;
  }
  for (int taxon = 0; taxon < std::ssize(originals_); ++taxon) {
    if (is_outside[originals_[taxon]]) outgroup_.push_back(taxon);
  }
  if (outgroup_.size() == places.size()) fail("all the sequences are those of the outgroup");
  if (outgroup_.empty()) outgroup_ = {0};
}

Tree Taxa::with_copies(const Tree& tree, double shortest) const {
  const std::vector<std::string>& names = names_in(all_);
  const auto places = places_of(names);
  std::vector<std::vector<int>> families(names.size());
  for (int taxon = 0; taxon < std::ssize(names); ++taxon)
    families[originals_[taxon]].push_back(taxon);

  // New nodes come before the root, whose number is known last.
  constexpr int kRoot = -1;
  std::vector<int> parents = tree.parents();
  std::ranges::replace(parents, tree.root(), kRoot);
  std::vector<double> lengths = tree.lengths();
  std::vector<std::string> labels(tree.root());
  for (int node = 0; node < tree.root(); ++node) {
    if (!tree.is_tip(node)) continue;
    const std::vector<int>& family = families[places.at(tree.labels()[node])];
    const bool is_clade = family.size() > 1 && lengths[node] > shortest;
    if (!is_clade) labels[node] = tree.labels()[node];
    for (const int taxon : family) {
      if (names[taxon] == labels[node]) continue;
      parents.push_back(is_clade ? node : parents[node]);
      lengths.push_back(0);
      labels.push_back(names[taxon]);
    }
  }
  std::ranges::replace(parents, kRoot, static_cast<int>(parents.size()));
  return {std::move(parents), std::move(lengths), std::move(labels)};
}

Tree Taxa::completed(const Tree& tree, const Warn& warn) const {
  const std::vector<std::string>& names = names_in(all_);
  if (names.size() == 2) {
    return {tree.parents(), tree.lengths(), {names[outgroup_[0]], names[1 - outgroup_[0]]}};
  }
  const UnrootedTree whole(with_copies(tree, -1), names);
  return whole.rooted_beside(subtree_of(whole, outgroup_, warn), names);
}

}  // namespace felsen
