// Moving subtrees to where the likelihood is higher.
#pragma once

#include <span>
#include <vector>

#include "src/analyses/search/regraft.h"

namespace felsen {

/// Parsimony ranks all the places for a subtree, and the draft scores the best few.
class Climber {
 public:
  /// The model and the characters must outlive this.
  Climber(DraftModel& model, const Characters& characters, UnrootedTree tree);

  const UnrootedTree& tree() const { return draft_.tree(); }

  /// Tries to move every subtree, and then those near a move again. Returns what the moves gained.
  double climb();
  /// Makes bad moves among the nodes around this inner one, and climbs from there. Returns the
  /// gain, and takes a loss back.
  double kick(Port centre, Random& random);
  /// Inner nodes, from a random start, whose kicks between them reach the whole tree.
  std::vector<Port> centres(Random& random) const;

 private:
  void set_length(Port port, double length);
  void fit_length(Port port, double tolerance);
  void make(const Regraft& move, double tolerance);
  void undo_to(std::size_t count);

  /// Of the places, the few of least cost, by rising cost.
  std::vector<int> promising(std::span<const Place> places) const;
  std::span<const Place> places_for(Port subtree);
  /// These return the gain.
  double try_to_move(Port subtree);
  double settle();

  /// Has the nodes within `radius` of a subtree's top tried again.
  void wake(Port subtree, int radius);
  std::vector<Port> region_around(Port centre) const;

  DraftTree draft_;
  Parsimony parsimony_;
  /// A place that costs more by parsimony is not scored.
  const double most_cost_;
  /// Of the tree as it is, once a length has been fitted.
  double value_ = 0;
  /// What each link has replaced.
  std::vector<Link> history_;
  std::vector<Port> waiting_;
  std::vector<bool> is_waiting_;
};

}  // namespace felsen
