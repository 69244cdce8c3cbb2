// A rooted tree whose tips have known ages, and whose internal nodes have heights.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "felsen/ad/value.h"
#include "felsen/error.h"
#include "felsen/tree.h"

namespace felsen {

/// Ages and heights go back from the youngest tip. A list of heights is in post-order.
class TimeTree {
 public:
  /// `dates` are by tip name. Without any, ages come from the lengths, or are all zero if some
  /// length is missing. Throws `InputError` if the tree is unrooted, or a tip has no date.
  explicit TimeTree(Tree tree, const std::map<std::string, double>& dates = {});

  const Tree& tree() const { return tree_; }
  /// The node of each height.
  const std::vector<int>& internal_nodes() const { return internal_nodes_; }
  /// The place of a node's height, or -1 for a tip.
  int place_of(int node) const { return places_[node]; }
  double age_of(int tip) const { return ages_[tip]; }
  /// That of the youngest tip, if there are dates.
  std::optional<double> present() const { return present_; }
  double oldest_age() const { return oldest_age_; }
  /// Whether the ages differ by more than the rounding of the lengths that they came from.
  bool has_serial_tips() const { return has_serial_tips_; }

  /// The heights that the tree's own lengths give, which must all be there.
  std::vector<double> written_heights() const;
  /// The largest difference between a tip's age and that which the tree's lengths give it.
  double misfit() const;
  /// Throws an `InputError` that names a node that is older than its parent.
  void require_order(std::span<const double> heights) const;

  /// The place of the height of these tips' latest common ancestor.
  int common_ancestor(const std::vector<std::string>& tips) const;

  /// For every node, its height or its age.
  std::vector<double> by_node(std::span<const double> heights) const;
  Tree with_heights(std::span<const double> heights) const;

  /// One per branch.
  ad::Value durations(const ad::Value& heights) const;
  /// A node with k children stands for k - 1 merges of lineages.
  ad::Value merge_heights(const ad::Value& heights) const;
  /// In the order of `tree().tip_names()`.
  std::vector<double> tip_ages() const;

 private:
  Tree tree_;
  std::vector<int> internal_nodes_;
  std::vector<int> places_;
  std::vector<double> ages_;
  std::optional<double> present_;
  double oldest_age_ = 0;
  bool has_serial_tips_ = false;
  /// For each branch, the places of its ends among the heights, which `all_ages_` follow.
  ad::Value upper_ends_;
  ad::Value lower_ends_;
  ad::Value all_ages_;
};

}  // namespace felsen
