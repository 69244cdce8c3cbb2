#include "src/models/clocks/time_tree.h"

#include <algorithm>
#include <cmath>

#include "felsen/ad/ops.h"
#include "src/phylo/lengths.h"
#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

using ad::Value;

/// What rounded lengths may add up to, as a share of the root's height.
constexpr double kRoundedAges = 5e-4;
constexpr double kRoundedOrder = 1e-6;

/// For every node, back from the deepest tip.
std::vector<double> heights_as_written(const Tree& tree) {
  std::vector<double> heights = depths_of(tree, tree.lengths());
  double deepest = -std::numeric_limits<double>::infinity();
  for (int node = 0; node < tree.root(); ++node) {
    if (tree.is_tip(node)) deepest = std::max(deepest, heights[node]);
  }
  for (double& height : heights) height = deepest - height;
  return heights;
}

int find_tip(const Tree& tree, const std::string& name) {
  std::vector<int> loose;
  for (int node = 0; node < tree.root(); ++node) {
    if (!tree.is_tip(node)) continue;
    if (tree.labels()[node] == name) return node;
    if (with_underscores(tree.labels()[node]) == with_underscores(name)) loose.push_back(node);
  }
  if (loose.size() == 1) return loose[0];
  fail("the tree has no tip {}; the nearest is {}", shown(name),
       shown(nearest(name, tree.tip_names())));
}

}  // namespace

TimeTree::TimeTree(Tree tree, const std::map<std::string, double>& dates)
    : tree_(std::move(tree)), places_(tree_.root() + 1, -1), ages_(tree_.root() + 1) {
  if (const std::size_t count = tree_.children(tree_.root()).size(); count > 2) {
    fail("a clock needs a rooted tree, and this one is unrooted: its root has {} children", count);
  }
  for (const int node : tree_.postorder()) {
    if (tree_.is_tip(node)) continue;
    places_[node] = static_cast<int>(internal_nodes_.size());
    internal_nodes_.push_back(node);
  }
  double rounding = 0;
  if (!dates.empty()) {
    for (int node = 0; node < tree_.root(); ++node) {
      if (!tree_.is_tip(node)) continue;
      const auto date = dates.find(tree_.labels()[node]);
      if (date == dates.end() || !std::isfinite(date->second)) {
        fail("there is no date for {}", shown(tree_.labels()[node]));
      }
      ages_[node] = date->second;
    }
    present_ = std::ranges::max(tip_ages());
    for (double& age : ages_) age = *present_ - age;
  } else if (has_lengths(tree_)) {
    ages_ = heights_as_written(tree_);
    rounding = kRoundedAges * std::abs(ages_.back());
  }
  oldest_age_ = std::ranges::max(tip_ages());
  has_serial_tips_ = oldest_age_ > rounding;

  std::vector<std::int64_t> upper;
  std::vector<std::int64_t> lower;
  for (int node = 0; node < tree_.root(); ++node) {
    upper.push_back(places_[tree_.parents()[node]]);
    lower.push_back(tree_.is_tip(node) ? std::ssize(internal_nodes_) + node : places_[node]);
  }
  upper_ends_ = ad::indices(upper);
  lower_ends_ = ad::indices(lower);
  all_ages_ = ad::tensor(ages_);
}

std::vector<double> TimeTree::tip_ages() const {
  std::vector<double> ages;
  for (int node = 0; node < tree_.root(); ++node) {
    if (tree_.is_tip(node)) ages.push_back(ages_[node]);
  }
  return ages;
}

std::vector<double> TimeTree::written_heights() const {
  const std::vector<double> all = heights_as_written(tree_);
  std::vector<double> heights;
  for (const int node : internal_nodes_) heights.push_back(all[node]);
  return heights;
}

double TimeTree::misfit() const {
  const std::vector<double> all = heights_as_written(tree_);
  double largest = 0;
  for (int node = 0; node < tree_.root(); ++node) {
    if (tree_.is_tip(node)) largest = std::max(largest, std::abs(all[node] - ages_[node]));
  }
  return largest;
}

std::vector<double> TimeTree::by_node(std::span<const double> heights) const {
  std::vector<double> all = ages_;
  for (std::size_t i = 0; i < heights.size(); ++i) all[internal_nodes_[i]] = heights[i];
  return all;
}

void TimeTree::require_order(std::span<const double> heights) const {
  const std::vector<double> all = by_node(heights);
  for (int node = 0; node < tree_.root(); ++node) {
    const double above = all[tree_.parents()[node]];
    if (all[node] <= above + kRoundedOrder * all.back()) continue;
    fail("{} has the height {:.6g}, and its parent only {:.6g}{}",
         shown(tree_.branch_names()[node]), all[node], above,
         present_ ? "; the lengths must be times that fit the dates, which fit can find" : "");
  }
}

int TimeTree::common_ancestor(const std::vector<std::string>& tips) const {
  std::vector<int> below(tree_.root() + 1);
  for (const std::string& name : tips) below[find_tip(tree_, name)] = 1;
  const auto count = std::ranges::count(below, 1);
  if (count < 2) fail("it needs two tips or more");
  for (const int node : tree_.postorder()) {
    if (below[node] == count) return places_[node];
    below[tree_.parents()[node]] += below[node];
  }
  return places_.back();
}

Tree TimeTree::with_heights(std::span<const double> heights) const {
  return tree_.with_lengths(durations(ad::tensor({heights.begin(), heights.end()})).to_vector());
}

Value TimeTree::durations(const Value& heights) const {
  const Value spans =
      gather(heights, upper_ends_) - gather(ad::concat({heights, all_ages_}), lower_ends_);
  // Rounding may leave a span just below zero. It is raised, and keeps its derivative.
  return spans - minimum(stop_gradient(spans), 0.0);
}

Value TimeTree::merge_heights(const Value& heights) const {
  std::vector<std::int64_t> places;
  for (const int node : internal_nodes_) {
    places.insert(places.end(), tree_.children(node).size() - 1, places_[node]);
  }
  return gather(heights, ad::indices(places));
}

}  // namespace felsen
