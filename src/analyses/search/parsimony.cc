#include "src/analyses/search/parsimony.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <numeric>
#include <ranges>
#include <utility>

namespace felsen {
namespace {

constexpr int kSureRadius = 5;
constexpr int kRadius = 25;
/// In the weight of about four changes.
constexpr double kLeastBarrier = 20;
constexpr double kNoGain = 1e-3;

/// Ties are broken at random. It is null if none is below `limit`.
const Place* cheapest(std::span<const Place> places, double limit, Random& random) {
  const Place* best = nullptr;
  for (const Place& place : places) {
    if (place.cost > limit + kNoGain) continue;
    const double cost = place.cost + kNoGain * random.uniform();
    if (cost >= limit) continue;
    best = &place;
    limit = cost;
  }
  return best;
}

}  // namespace

Parsimony::Parsimony(const Characters& characters, const UnrootedTree& tree)
    : characters_(characters),
      tree_(tree),
      sets_((tree.port_count() - tree.taxon_count()) * characters.size()) {}

const std::uint64_t* Parsimony::sets_of(Port port) {
  const auto own = [&](Port inner) {
    return &sets_[(inner - tree_.taxon_count()) * characters_.size()];
  };
  const auto known = [&](Port any) {
    return tree_.is_tip(any) ? characters_.of_tip(any) : own(any);
  };
  const auto is_missing = [&](Port any) { return !tree_.is_tip(any) && !valid_[any]; };
  if (!is_missing(port)) return known(port);

  std::vector<Port> order = {port};
  for (std::size_t done = 0; done < order.size();) {
    std::ranges::copy_if(tree_.children(order[done++]), std::back_inserter(order), is_missing);
  }
  for (const Port next : std::views::reverse(order)) {
    const auto [a, b] = tree_.children(next);
    kernels_.join(shape_, known(a), known(b), own(next));
    valid_.set(next);
  }
  return own(port);
}

std::span<const Place> Parsimony::places(Port subtree, std::array<Port, 2> sides) {
  return scan(subtree, sides, kRadius, kSureRadius);
}

std::span<const Place> Parsimony::all_places(Port subtree, std::array<Port, 2> sides) {
  return scan(subtree, sides, INT_MAX, INT_MAX);
}

std::span<const Place> Parsimony::scan(Port subtree, std::array<Port, 2> sides, int radius,
                                       int sure_radius) {
  const std::size_t size = characters_.size();
  const std::uint64_t* moved = sets_of(subtree);
  const double here = kernels_.cost(shape_, sets_of(sides[0]), sets_of(sides[1]), moved);
  const double barrier = std::fmod(here, kConstraintWeight) / 2 + kLeastBarrier;
  places_.clear();
  std::vector<Place> waiting;
  const auto enter = [&](Port entry, int previous, int depth) {
    if (tree_.is_tip(entry)) return;
    const Port one = tree_.next(entry);
    const Port other = tree_.next(one);
    waiting.push_back({one, tree_.across(other), previous, depth});
    waiting.push_back({other, tree_.across(one), previous, depth});
    outside_.resize(std::max(outside_.size(), (depth + 1) * size));
  };
  for (const int side : {0, 1}) {
    enter(sides.at(side), -1, 1);
    if (!waiting.empty()) std::copy_n(sets_of(sides.at(1 - side)), size, outside_.begin());
    while (!waiting.empty()) {
      Place& place = places_.emplace_back(waiting.back());
      waiting.pop_back();
      std::uint64_t* outside = &outside_[place.depth * size];
      const Port far = tree_.across(place.near);
      kernels_.join(shape_, outside - size, sets_of(place.passed), outside);
      place.cost = kernels_.cost(shape_, outside, sets_of(far), moved) - here;
      if (place.depth < radius && (place.depth < sure_radius || place.cost < barrier)) {
        enter(far, static_cast<int>(places_.size()) - 1, place.depth + 1);
      }
    }
  }
  return places_;
}

double Parsimony::score() {
  const auto between = [&](Port a, Port b) {
    return kernels_.cost(shape_, sets_of(a), sets_of(a), sets_of(b));
  };
  double total = between(0, tree_.across(0));
  for (const Port port : tree_.preorder(tree_.across(0))) {
    if (!tree_.is_tip(port)) total += between(tree_.children(port)[0], tree_.children(port)[1]);
  }
  return total;
}

UnrootedTree parsimony_tree(const Characters& characters, Random& random) {
  const int taxa = characters.taxon_count();
  std::vector<Port> tips(taxa);
  std::iota(tips.begin(), tips.end(), 0);
  random.shuffle(tips);

  UnrootedTree tree(taxa);
  Parsimony parsimony(characters, tree);
  const auto link = [&](const std::array<Link, 3>& links) {
    for (const Link& one : links) {
      tree.link(one);
      parsimony.forget(one.one);
    }
  };
  tree.link({tips[0], tips[1], 0});
  for (Port joint = taxa; const Port tip : tips | std::views::drop(2)) {
    const std::array first = {tips[0], tree.across(tips[0])};
    const Place* best = cheapest(parsimony.all_places(tip, first), kNoGain / 2, random);
    const Port near = best ? best->near : tips[0];
    link({{{joint, tip, 0}, {joint + 1, near, 0}, {joint + 2, tree.across(near), 0}}});
    joint += 3;
  }

  for (bool has_gained = true; std::exchange(has_gained, false);) {
    for (const Port node : tree.preorder(tree.across(0))) {
      for (int i = 0; i < 3 && !tree.is_tip(node); ++i) {
        const Port joint = tree.node_of(node) + i;
        const Port subtree = tree.across(joint);
        const Place* best =
            cheapest(parsimony.places(subtree, tree.children(joint)), -kNoGain, random);
        if (!best) continue;
        link(tree.regraft(subtree, best->near));
        has_gained = true;
      }
    }
  }
  return tree;
}

}  // namespace felsen
