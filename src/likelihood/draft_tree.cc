#include "src/likelihood/draft_tree.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace felsen {
namespace {

/// More would seldom be used again before an edit reaches them.
constexpr std::size_t kUsualBytes = std::size_t{64} << 20U;
/// A message that is dear to compute again stays this many steps longer for each of its tips.
constexpr std::uint64_t kStepsPerTip = 16;

}  // namespace

DraftTree::DraftTree(DraftModel& model, UnrootedTree tree, std::size_t capacity)
    : model_(model),
      tree_(std::move(tree)),
      kept_(tree_.port_count() + tree_.taxon_count()),
      capacity_(capacity > 0
                    ? capacity
                    : std::max<std::size_t>(kUsualBytes / model.message_bytes(),
                                            32 + 5 * std::lround(std::sqrt(tree_.taxon_count())))) {
}

void DraftTree::link(const Link& link) {
  tree_.link(link);
  for (const Port port : valid_.drop_branch(link.one)) {
    if (kept_[port].message.numbers) --count_;
    kept_[port].message = {};
  }
}

DraftModel::Message DraftTree::use(std::size_t place) {
  Kept& own = kept_[place];
  own.expiry = ++clock_ + kStepsPerTip * std::min(own.tips, tree_.taxon_count() - own.tips);
  own.is_awaited = false;
  return own.message;
}

void DraftTree::keep(std::size_t place, DraftModel::Message message) {
  if (count_ >= capacity_) make_room();
  kept_[place].message = std::move(message);
  ++count_;
}

void DraftTree::make_room() {
  std::vector<Kept*> idle;
  for (Kept& own : kept_) {
    if (own.message.numbers && !own.is_awaited) idle.push_back(&own);
  }
  const std::size_t leaving = (idle.size() + 7) / 8;
  std::ranges::nth_element(idle, idle.begin() + leaving, {}, &Kept::expiry);
  for (Kept* own : idle | std::views::take(leaving)) own->message = {};
  count_ -= leaving;
}

std::vector<Port> DraftTree::missing_for(Port port) {
  const auto is_missing = [&](Port other) { return !kept_[other].message.numbers; };
  std::vector<Port> order = {port};
  for (std::size_t done = 0; done < order.size();) {
    const Port next = order[done++];
    if (tree_.is_tip(next)) continue;
    for (const Port child : tree_.children(next)) {
      kept_[child].is_awaited = true;
      if (is_missing(child)) order.push_back(child);
    }
  }
  for (const Port next : std::views::reverse(order)) {
    if (tree_.is_tip(next)) continue;
    const auto [a, b] = tree_.children(next);
    kept_[next].tips = kept_[a].tips + kept_[b].tips;
  }
  // The larger child is computed first, so at most the logarithm of the tips wait.
  order.clear();
  for (std::vector<Port> waiting = {port}; !waiting.empty();) {
    order.push_back(waiting.back());
    waiting.pop_back();
    if (tree_.is_tip(order.back())) continue;
    std::array children = tree_.children(order.back());
    if (kept_[children[0]].tips < kept_[children[1]].tips) std::swap(children[0], children[1]);
    std::ranges::copy_if(children, std::back_inserter(waiting), is_missing);
  }
  std::ranges::reverse(order);
  return order;
}

DraftModel::Message DraftTree::message(Port port) {
  if (kept_[port].message.numbers) return use(port);
  for (const Port next : missing_for(port)) {
    keep(next, model_.send(end(next), tree_.length(next)));
    valid_.set(next);
  }
  return use(port);
}

DraftModel::End DraftTree::end(Port port) {
  if (!tree_.is_tip(port)) {
    const auto [a, b] = tree_.children(port);
    return {message(a), message(b)};
  }
  const std::size_t place = tree_.port_count() + port;
  if (!kept_[place].message.numbers) keep(place, model_.tip(port).first);
  return {use(place), {}};
}

}  // namespace felsen
