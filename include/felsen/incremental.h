// A likelihood for samplers and tree searches, which change a little of the tree at a time.
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "felsen/likelihood.h"

#pragma GCC visibility push(default)
namespace felsen {

/// In the length of one branch.
struct BranchDerivatives {
  double log_likelihood;
  double first;
  double second;
};

/// Holds one tree with the messages on its branches, and computes again only those that a change
/// affects. All changes since the last `accept` or `reject` are one proposal. Nodes keep their
/// numbers and marks, and the root stays the last. A change that is not allowed throws
/// `InputError`, and changes nothing.
class IncrementalLikelihood {
 public:
  /// The sequences of the tips of `tree`, under one model.
  IncrementalLikelihood(const Alignment& alignment, const Tree& tree, const Model& model,
                        const Warn& warn = {});
  /// The partitions are as for `Likelihood`.
  IncrementalLikelihood(const std::vector<Partition>& partitions, const Tree& tree,
                        const Warn& warn = {});
  /// On the data and the models of a likelihood, which are not copied.
  static IncrementalLikelihood sharing(const Likelihood& likelihood, const Tree& tree);

  IncrementalLikelihood(IncrementalLikelihood&&) noexcept;
  IncrementalLikelihood& operator=(IncrementalLikelihood&&) noexcept;
  ~IncrementalLikelihood();

  /// With the proposal. Minus infinity if the data have probability zero.
  double log_likelihood();
  /// In the length of the branch above `node`, with the proposal. Asking for a branch near the last
  /// one, or again after `set_length`, computes only a few messages.
  BranchDerivatives derivatives(int node);

  /// The log-likelihood that `regraft` would give for each of the targets, without the move being
  /// made. A target near the one before it computes only a few messages.
  std::vector<double> regraft_scores(int subtree, const std::vector<int>& targets,
                                     double share = 0.5);

  /// Each takes time in proportion to the number of nodes that were changed or computed.
  void accept();
  void reject();

  /// Of the branch above `node`.
  void set_length(int node, double length);
  /// Exchanges the places of two subtrees, which keep their branches. Neither may hold the other.
  /// If one is a sibling of the other's parent, this is a nearest-neighbour interchange (NNI).
  void swap_subtrees(int a, int b);
  /// Subtree pruning and regrafting (SPR): hangs `subtree` from the branch above `onto`, at this
  /// share of the way up. Its parent must have two children, and moves with it; the two branches
  /// that met there become one.
  ///
  /// If its parent is the root, that may have three. The move is then that of the unrooted tree:
  /// the root takes the place of its first other internal child, which becomes the subtree's
  /// parent, and whose branch is added to the third child's or, without one, to the subtree's.
  void regraft(int subtree, int onto, double share = 0.5);
  /// Whether these moves are allowed, for any numbers.
  bool can_swap_subtrees(int a, int b) const;
  bool can_regraft(int subtree, int onto) const;

  /// A parameter of the models, by its name in `Likelihood::parameters`, or one entry such as
  /// `rates[2]`. All nodes are affected.
  void set_parameter(std::string_view name, std::span<const double> values);

  int root() const;
  /// These two are for any node but the root.
  int parent(int node) const;
  double length(int node) const;
  /// Valid until the next change.
  std::span<const int> children(int node) const;
  /// A copy, without the first tree's name and internal labels.
  Tree tree() const;
  /// Those of the models.
  const Parameters& parameters() const;

 private:
  struct State;
  explicit IncrementalLikelihood(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace felsen
#pragma GCC visibility pop
