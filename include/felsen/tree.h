// Phylogenetic trees.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace felsen {

/// A tree exactly as it was written: a node may have any number of children.
/// The root is the last node, and every other node has the number of the branch above it.
class Tree {
 public:
  /// `parents` and `lengths` have one entry per branch, and `labels` one for each of the first
  /// nodes. A missing length is NaN. Throws `InputError` unless this is one tree, whose tips have
  /// distinct names.
  Tree(std::vector<int> parents, std::vector<double> lengths, std::vector<std::string> labels,
       std::string name = {});

  int branch_count() const { return static_cast<int>(parents_.size()); }
  int root() const { return branch_count(); }

  const std::vector<int>& parents() const { return parents_; }
  const std::vector<double>& lengths() const { return lengths_; }
  /// The names of tips, and whatever labels internal nodes had, such as support values.
  const std::vector<std::string>& labels() const { return labels_; }
  const std::string& name() const { return name_; }

  /// The same tree with other lengths. Throws `InputError` unless there is one per branch.
  Tree with_lengths(std::vector<double> lengths) const;

  /// For models that differ between branches: a number for each, as PAML's `#1`. Empty if all are
  /// 0.
  const std::vector<int>& marks() const { return marks_; }
  /// Throws `InputError` unless there is one per branch, or none, and none is negative.
  Tree with_marks(std::vector<int> marks) const;

  /// In the order of their numbers. The node must exist.
  std::span<const int> children(int node) const;
  bool is_tip(int node) const { return children(node).empty(); }
  /// Every node, each after its children.
  const std::vector<int>& postorder() const { return postorder_; }
  /// Every node, each before its children, which come in the order of their numbers.
  std::vector<int> preorder() const;
  /// In the order of their numbers.
  std::vector<std::string> tip_names() const;
  /// For each branch, its tip, or the first and last tip below it joined by `+`.
  std::vector<std::string> branch_names() const;

 private:
  std::vector<int> parents_;
  std::vector<double> lengths_;
  std::vector<std::string> labels_;
  std::string name_;
  std::vector<int> children_;
  std::vector<std::size_t> first_child_;
  std::vector<int> postorder_;
  std::vector<int> marks_;
};

/// Throws an `InputError` that names the first branch whose length is missing or negative.
void require_lengths(const Tree& tree);

struct Alignment;

/// A tip that is written `a#1` keeps that name when it is read. This makes it `a` with the mark 1,
/// unless its sequence is named so too. Throws `InputError` if two tips then have one name.
Tree with_marks_from_names(const Tree& tree, const Alignment& alignment);

}  // namespace felsen
#pragma GCC visibility pop
