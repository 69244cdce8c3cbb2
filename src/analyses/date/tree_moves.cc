#include "src/analyses/date/tree_moves.h"

#include <algorithm>

#include "src/models/declaration.h"

namespace felsen {
namespace {

using Node = Genealogy::Node;

/// Of all that depends on one node's height, but the tree prior.
double log_density_around(int node, const TimeState& state) {
  const Genealogy& genealogy = state.genealogy;
  if (node < genealogy.tips()) {
    const bool is_weighed = state.sampling && state.tips[node].dated;
    return state.log_likelihood(node) +
           (is_weighed ? state.sampling->log_density(genealogy.nodes[node].height) : 0);
  }
  const auto [a, b] = genealogy.nodes[node].children;
  const double others =
      node == genealogy.root() ? 0 : state.log_likelihood(b) + state.log_likelihood(node);
  return state.log_likelihood(a) + others +
         (state.calibrations[node].empty() ? 0 : state.log_calibration(node));
}

/// `log_odds` is what else the ratio has. Returns whether the node has moved.
bool try_height(int node, double height, TimeState& state, double log_odds = 0) {
  Genealogy& genealogy = state.genealogy;
  const BinnedPrior::Event event = node < genealogy.tips()    ? BinnedPrior::kTip
                                   : node == genealogy.root() ? BinnedPrior::kRoot
                                                              : BinnedPrior::kMerge;
  const double before = log_density_around(node, state);
  const double old = std::exchange(genealogy.nodes[node].height, height);
  if (!state.accepts(log_density_around(node, state) - before + log_odds +
                     state.prior.gain(state.tables, event, old, height))) {
    genealogy.nodes[node].height = old;
    return false;
  }
  state.prior.move(event, old, height);
  return true;
}

/// The step's size does not depend on the height itself, so it is as likely as the way back.
void move_height(int node, Interval room, double variance, TimeState& state) {
  // The tree prior may hold a node more tightly than its changes do.
  const double reach = 6 * std::sqrt(variance) * (state.random.uniform() < 0.2 ? 0.1 : 1);
  const double width = room.high - room.low;
  const double height =
      width < reach ? room.low + width * state.random.uniform()
                    : state.genealogy.nodes[node].height + reach * (state.random.uniform() - 0.5);
  if (height > room.low && height < room.high) try_height(node, height, state);
}

void move_node(int node, TimeState& state) {
  const Genealogy& genealogy = state.genealogy;
  const Node& own = genealogy.nodes[node];
  const double ceiling = own.parent < 0 ? kInfinity : genealogy.nodes[own.parent].height;
  if (node < genealogy.tips()) {
    const TipTime& tip = state.tips[node];
    const Interval room = tip.is_free ? Interval{state.latest, kInfinity} : tip.dated.value();
    if (room.low < room.high) {
      move_height(node, room & Interval{-kInfinity, ceiling}, state.clock.variance(own.changes),
                  state);
    }
    return;
  }
  double precision = own.parent < 0 ? 0 : 1 / state.clock.variance(own.changes);
  for (const int child : own.children)
    precision += 1 / state.clock.variance(genealogy.nodes[child].changes);
  move_height(node, {genealogy.floor_of(node), ceiling}, 1 / precision, state);
}

}  // namespace

void move_heights(TimeState& state) {
  for (int node = 0; node <= state.genealogy.root(); ++node) move_node(node, state);
}

void move_top(TimeState& state) {
  constexpr int kDepth = 4;
  const Genealogy& genealogy = state.genealogy;
  int node = genealogy.root();
  for (int depth = 0; depth < kDepth && node >= genealogy.tips(); ++depth) {
    move_node(node, state);
    node = genealogy.nodes[node].children.at(state.random.below(2));
  }
}

void move_within(std::span<const int> polytomy, TimeState& state) {
  Genealogy& genealogy = state.genealogy;
  const auto any_child = [&] {
    const std::uint64_t place = state.random.below(2 * polytomy.size());
    return genealogy.nodes[polytomy[place / 2]].children.at(place % 2);
  };
  for (std::size_t trial = 0; trial < 2 * polytomy.size(); ++trial) {
    const int a = any_child();
    const int b = any_child();
    const Node& one = genealogy.nodes[a];
    const Node& other = genealogy.nodes[b];
    const double above_one = genealogy.nodes[one.parent].height;
    const double above_other = genealogy.nodes[other.parent].height;
    if (one.parent == other.parent || one.height >= above_other || other.height >= above_one)
      continue;
    const double gain = state.clock.log_likelihood(one.changes, above_other - one.height) +
                        state.clock.log_likelihood(other.changes, above_one - other.height) -
                        state.log_likelihood(a) - state.log_likelihood(b);
    if (state.accepts(gain)) genealogy.exchange(a, b);
  }
}

// The root's younger child changes places with a child of the older, whose branch then has the
// root.
void move_root(TimeState& state) {
  Genealogy& genealogy = state.genealogy;
  std::vector<Node>& nodes = genealogy.nodes;
  auto [older, younger] = nodes.back().children;
  if (nodes[older].height < nodes[younger].height) std::swap(older, younger);
  if (older < genealogy.tips()) return;
  const int lifted = nodes[older].children.at(state.random.below(2));
  const auto local = [&] { return state.log_likelihood(younger) + state.log_likelihood(lifted); };
  const double before = local();
  genealogy.exchange(younger, lifted);
  nodes[older].changes = nodes[lifted].changes;
  if (state.accepts(local() - before)) return;
  genealogy.exchange(younger, lifted);
  nodes[older].changes = nodes[younger].changes;
}

// A free tip is proposed evenly within some deviations below its parent, and a bound one evenly
// within its dates.
void doubt_dates(double odds, TimeState& state) {
  const Genealogy& genealogy = state.genealogy;
  for (int node = 0; node < genealogy.tips(); ++node) {
    TipTime& tip = state.tips[node];
    if (!tip.dated) continue;
    const Node& own = genealogy.nodes[node];
    const double ceiling = genealogy.nodes[own.parent].height;
    const double reach = own.changes.count / (state.clock.rate * own.changes.sites) +
                         4 * std::sqrt(state.clock.variance(own.changes));
    const double floor = std::max(ceiling - reach, state.latest);
    if (floor >= ceiling || (tip.is_free && own.height < floor)) continue;
    const Interval room = tip.is_free ? *tip.dated : Interval{floor, ceiling};
    const double height = std::lerp(room.low, room.high, state.random.uniform());
    const double log_odds = std::log(odds * (ceiling - floor));
    if (height < ceiling && try_height(node, height, state, tip.is_free ? -log_odds : log_odds)) {
      tip.is_free = !tip.is_free;
    }
  }
}

}  // namespace felsen
