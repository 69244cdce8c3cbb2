#include "src/analyses/date/binned_prior.h"

#include <algorithm>
#include <numeric>

#include "src/models/declaration.h"

namespace felsen {
namespace {

constexpr std::size_t kQuantiles = 160;
constexpr int kEvenKnots = 96;
/// Each is a quarter older than the last.
constexpr int kFarKnots = 32;

/// The pairs among a whole number of lineages, and linear between those.
double pairs_of(double lineages) {
  const auto whole = static_cast<double>(static_cast<int>(lineages));
  return whole * (lineages - (whole + 1) / 2);
}

}  // namespace

BinnedPrior::BinnedPrior(const Genealogy& genealogy, double lowest) {
  std::vector<double> heights;
  for (const Genealogy::Node& node : genealogy.nodes) heights.push_back(node.height);
  std::ranges::sort(heights);
  knots_ = {std::min(lowest, heights[0])};
  for (std::size_t i = 0; i < kQuantiles; ++i)
    knots_.push_back(heights[i * heights.size() / kQuantiles]);
  const double top = 1.5 * heights.back();
  for (int i = 0; i <= kEvenKnots; ++i) knots_.push_back(top * i / kEvenKnots);
  for (int i = 0; i < kFarKnots; ++i) knots_.push_back(1.25 * knots_.back());
  std::ranges::sort(knots_);
  const auto are_close = [&](double a, double b) { return b - a < 1e-9 * top; };
  knots_.erase(std::unique(knots_.begin(), knots_.end(), are_close), knots_.end());
  count(genealogy);
}

BinnedPrior::Place BinnedPrior::place_of(double height) const {
  // Without a branch to mispredict, this is several times faster than `upper_bound`.
  std::size_t bin = 0;
  for (std::size_t left = knots_.size() - 1; left > 1; left -= left / 2) {
    bin += knots_[bin + left / 2] <= height ? left / 2 : 0;
  }
  return {bin, (height - knots_[bin]) / (knots_[bin + 1] - knots_[bin])};
}

void BinnedPrior::count(const Genealogy& genealogy) {
  lineages_.assign(knots_.size(), 0);
  merges_.assign(knots_.size(), 0);
  for (int node = 0; node <= genealogy.root(); ++node) {
    const auto [bin, share] = place_of(genealogy.nodes[node].height);
    const double sign = node < genealogy.tips() ? 1 : -1;
    lineages_[bin] += sign * (1 - share);
    lineages_[bin + 1] += sign * share;
    if (node < genealogy.tips()) continue;
    merges_[bin] += 1 - share;
    merges_[bin + 1] += share;
  }
  std::partial_sum(lineages_.begin(), lineages_.end(), lineages_.begin());
  root_height_ = genealogy.nodes.back().height;
}

double BinnedPrior::log_density(const Tables& tables) const {
  if (!(root_height_ < knots_.back())) return -kInfinity;
  const Place top = place_of(root_height_);
  double total =
      tables.rest + top.in(tables.root) + merges_[top.bin + 1] * tables.merge[top.bin + 1];
  for (std::size_t bin = 0; bin <= top.bin; ++bin) {
    total += merges_[bin] * tables.merge[bin] -
             pairs_of(lineages_[bin]) * (tables.intensity[bin + 1] - tables.intensity[bin]);
  }
  return total;
}

template <class Visit>
void BinnedPrior::for_each_bin(Event event, Place from, Place to, const Visit& visit) {
  const double sign = event == kTip ? -1 : 1;
  if (from.bin == to.bin) return visit(from.bin, sign * (to.share - from.share));
  const auto [low, high] = from.bin < to.bin ? std::pair(from, to) : std::pair(to, from);
  const double whole = from.bin < to.bin ? sign : -sign;
  visit(low.bin, whole * (1 - low.share));
  for (std::size_t bin = low.bin + 1; bin < high.bin; ++bin) visit(bin, whole);
  visit(high.bin, whole * high.share);
}

double BinnedPrior::gain(const Tables& tables, Event event, double from, double to) const {
  if (!(to >= knots_[0] && to < knots_.back())) return -kInfinity;
  const Place before = place_of(from);
  const Place after = place_of(to);
  double total = event == kTip ? 0 : after.in(tables.merge) - before.in(tables.merge);
  if (event == kRoot) total += after.in(tables.root) - before.in(tables.root);
  for_each_bin(event, before, after, [&](std::size_t bin, double more) {
    total -= (pairs_of(lineages_[bin] + more) - pairs_of(lineages_[bin])) *
             (tables.intensity[bin + 1] - tables.intensity[bin]);
  });
  return total;
}

void BinnedPrior::move(Event event, double from, double to) {
  for_each_bin(event, place_of(from), place_of(to),
               [&](std::size_t bin, double more) { lineages_[bin] += more; });
}

}  // namespace felsen
