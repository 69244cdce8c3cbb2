#include "src/analyses/search/regraft.h"

#include <algorithm>
#include <utility>

namespace felsen {
namespace {

using End = DraftModel::End;
using Message = DraftModel::Message;

constexpr double kRoughTolerance = 0.3;
constexpr double kTolerance = 0.1;
/// What fitting the target's two parts may be hoped to gain.
constexpr double kWorthRefining = 8;

/// The messages of the tree without a subtree, on the way from its old place to others.
class Way {
 public:
  Way(DraftTree& draft, Port subtree, std::span<const Place> places)
      : draft_(draft), places_(places), sides_(tree().children(tree().across(subtree))) {}

  /// The near end of a place. In their own order, places share the start of their ways.
  End end_at(int index) {
    const Place& place = places_[index];
    const int side = tree().node_of(place.near) == tree().node_of(sides_[0]) ? 0 : 1;
    const int source = place.previous >= 0 ? place.previous : -1 - side;
    const std::size_t step = place.depth - 1;
    if (step >= arrivals_.size() || arrivals_[step].first != source) {
      const End from = source >= 0 ? end_at(source) : draft_.end(sides_.at(1 - side));
      const double length = source >= 0 ? tree().length(places_[source].near)
                                        : tree().length(sides_[0]) + tree().length(sides_[1]);
      arrivals_.resize(step);
      arrivals_.emplace_back(source, draft_.model().send(from, length));
    }
    return {arrivals_[step].second, draft_.message(place.passed)};
  }

 private:
  const UnrootedTree& tree() const { return draft_.tree(); }

  DraftTree& draft_;
  const std::span<const Place> places_;
  const std::array<Port, 2> sides_;
  /// By depth, with the place that each came along. The old place is negative.
  std::vector<std::pair<int, Message>> arrivals_;
};

}  // namespace

std::optional<Regraft> best_regraft(DraftTree& draft, Port subtree, std::span<const Place> places,
                                    std::vector<int> chosen, double value) {
  DraftModel& model = draft.model();
  const UnrootedTree& tree = draft.tree();
  // From a length near zero, Newton's method would take many steps to one change.
  const double length = std::max(tree.length(subtree), 0.3 / model.site_count());
  Way way(draft, subtree, places);
  std::optional<Regraft> best;
  std::ranges::sort(chosen);
  for (const int index : chosen) {
    const Port near = places[index].near;
    const double half = tree.length(near) / 2;
    const std::array ends = {draft.end(subtree), way.end_at(index), draft.end(tree.across(near))};
    std::array sent = {Message(), model.send(ends[1], half), model.send(ends[2], half)};
    Regraft move{subtree, near, {length, half, half}};
    const auto fit = [&](std::size_t i, double tolerance) {
      const DraftModel::Peak peak =
          model.peak(model.curve(ends.at(i), {sent.at((i + 1) % 3), sent.at((i + 2) % 3)}),
                     move.lengths.at(i), tolerance);
      move.lengths.at(i) = peak.length;
      move.value = peak.value;
    };
    fit(0, kRoughTolerance);
    if (move.value < value - kWorthRefining) continue;
    for (const std::size_t i : {1, 2}) {
      sent.at(i - 1) = model.send(ends.at(i - 1), move.lengths.at(i - 1));
      fit(i, kTolerance);
    }
    if (!best || move.value > best->value) best = move;
    value = std::max(value, move.value);
  }
  return best;
}

}  // namespace felsen
