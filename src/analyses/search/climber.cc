#include "src/analyses/search/climber.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <tuple>

#include "src/support/cancellation.h"

namespace felsen {
namespace {

constexpr std::size_t kMostPlaces = 6;
constexpr double kTolerance = 0.01;
constexpr double kToleranceInKicks = 0.3;
/// What fitting the branch that a subtree leaves behind may be hoped to gain.
constexpr double kWorthTrying = 1;
constexpr double kLeastGain = 0.01;
constexpr std::size_t kMostVisitsPerPort = 50;

constexpr std::size_t kRegionNodes = 24;
/// A kick moves a subtree to one of so many places of least cost.
constexpr std::size_t kKickPlaces = 3;

/// Parsimony strays from the likelihood as a count of the changes on a branch does from its mean.
double most_cost_on(Parsimony& parsimony, const UnrootedTree& tree) {
  const double per_branch =
      std::fmod(parsimony.score(), kConstraintWeight) / tree.taxon_count() / 2;
  return 2 + 4 * std::sqrt(per_branch);
}

}  // namespace

Climber::Climber(DraftModel& model, const Characters& characters, UnrootedTree tree)
    : draft_(model, std::move(tree)),
      parsimony_(characters, draft_.tree()),
      most_cost_(most_cost_on(parsimony_, draft_.tree())),
      is_waiting_(draft_.tree().port_count()) {}

void Climber::set_length(Port port, double length) {
  if (length == tree().length(port)) return;
  history_.push_back(tree().link_at(port));
  draft_.link({port, tree().across(port), length});
}

void Climber::fit_length(Port port, double tolerance) {
  const auto [length, value] =
      draft_.model().peak(draft_.curve(port), tree().length(port), tolerance);
  set_length(port, length);
  value_ = value;
}

void Climber::make(const Regraft& move, double tolerance) {
  std::array<Link, 3> links = tree().regraft(move.subtree, move.near);
  for (const std::size_t i : {1, 2}) links.at(i).length = move.lengths.at(i);
  for (const Link& link : links) {
    history_.insert(history_.end(), {tree().link_at(link.one), tree().link_at(link.other)});
    draft_.link(link);
    parsimony_.forget(link.one);
  }
  set_length(move.subtree, move.lengths[0]);
  for (const Port port : {links[0].one, move.subtree, links[1].one, links[2].one}) {
    fit_length(port, tolerance);
  }
}

void Climber::undo_to(std::size_t count) {
  for (; history_.size() > count; history_.pop_back()) {
    const Link& old = history_.back();
    const bool is_linked =
        tree().across(old.one) == old.other && tree().across(old.other) == old.one;
    draft_.link(old);
    if (!is_linked) parsimony_.forget(old.one);
  }
}

std::span<const Place> Climber::places_for(Port subtree) {
  return parsimony_.places(subtree, tree().children(tree().across(subtree)));
}

std::vector<int> Climber::promising(std::span<const Place> places) const {
  std::vector<int> chosen;
  for (int i = 0; i < std::ssize(places); ++i) {
    if (places[i].cost < most_cost_) chosen.push_back(i);
  }
  const auto end = std::ranges::next(chosen.begin(), kMostPlaces, chosen.end());
  std::ranges::partial_sort(chosen, end, {},
                            [&](int i) { return std::tuple(places[i].cost, places[i].depth, i); });
  chosen.erase(end, chosen.end());
  return chosen;
}

double Climber::try_to_move(Port subtree) {
  const std::span places = places_for(subtree);
  const std::optional move = best_regraft(draft_, subtree, places, promising(places), value_);
  if (!move || move->value < value_ - kWorthTrying) return 0;

  const double before = value_;
  const std::size_t edits = history_.size();
  const Port joint = tree().across(subtree);
  const auto [one_side, other_side] = tree().children(joint);
  make(*move, kTolerance);
  if (!(value_ > before + kLeastGain + draft_.model().resolution())) {
    undo_to(edits);
    value_ = before;
    return 0;
  }
  for (const Port port : {one_side, other_side, subtree}) wake(port, 1);
  wake(joint, 2);
  return value_ - before;
}

void Climber::wake(Port subtree, int radius) {
  if (tree().is_tip(subtree)) return;
  if (radius > 0) {
    for (const Port child : tree().children(subtree)) wake(child, radius - 1);
  }
  const Port node = tree().node_of(subtree);
  if (!is_waiting_[node]) waiting_.push_back(node);
  is_waiting_[node] = true;
}

double Climber::settle() {
  double total = 0;
  // Gains that are only rounding might go round in circles.
  for (std::size_t visits = kMostVisitsPerPort * is_waiting_.size();
       visits > 0 && !waiting_.empty(); --visits) {
    throw_if_cancelled();
    const Port node = waiting_.back();
    waiting_.pop_back();
    is_waiting_[node] = false;
    for (Port joint = node; joint < node + 3; ++joint) fit_length(joint, kTolerance);
    double gain = 0;
    for (Port joint = node; joint < node + 3 && gain == 0; ++joint) {
      gain = try_to_move(tree().across(joint));
    }
    total += gain;
  }
  return total;
}

double Climber::climb() {
  for (const Port port : tree().preorder(tree().across(0))) wake(port, 0);
  return settle();
}

std::vector<Port> Climber::region_around(Port centre) const {
  std::vector<Port> ports = {centre};
  if (!tree().is_tip(tree().across(centre))) ports.push_back(tree().across(centre));
  for (std::size_t done = 0; done < ports.size() && ports.size() < kRegionNodes;) {
    for (const Port child : tree().children(ports[done++])) {
      if (!tree().is_tip(child)) ports.push_back(child);
    }
  }
  for (Port& port : ports) port = tree().node_of(port);
  return ports;
}

std::vector<Port> Climber::centres(Random& random) const {
  const auto first = static_cast<Port>(random.below(tree().taxon_count()));
  const std::vector<Port> order = tree().preorder(tree().across(first));
  std::vector<bool> is_reached(tree().port_count());
  std::vector<Port> found;
  for (const Port port : std::views::reverse(order)) {
    if (tree().is_tip(port) || is_reached[tree().node_of(port)]) continue;
    found.push_back(port);
    for (const Port node : region_around(port)) is_reached[node] = true;
  }
  return found;
}

double Climber::kick(Port centre, Random& random) {
  fit_length(centre, kTolerance);
  history_.clear();
  const double before = value_;
  const double share = 0.1 + 0.3 * random.uniform();
  for (const Port node : region_around(centre)) {
    if (random.uniform() > share) continue;
    const Port joint = node + static_cast<int>(random.below(3));
    const Port subtree = tree().across(joint);
    const auto [one_side, other_side] = tree().children(joint);
    const std::span places = places_for(subtree);
    const std::vector<int> chosen = promising(places);
    if (chosen.empty()) continue;
    const Port near = places[chosen[random.below(std::min(kKickPlaces, chosen.size()))]].near;
    const double half = tree().length(near) / 2;
    make({subtree, near, {tree().length(subtree), half, half}}, kToleranceInKicks);
    for (const Port port : {one_side, other_side, subtree}) wake(port, 0);
    wake(joint, 1);
  }
  // In their order, the moves would just be taken back.
  random.shuffle(waiting_);
  settle();
  if (value_ >= before) return value_ - before;
  undo_to(0);
  return 0;
}

}  // namespace felsen
