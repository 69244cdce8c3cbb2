// Scoring places for a subtree by likelihood, without changing the tree.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "src/analyses/search/parsimony.h"
#include "src/likelihood/draft_tree.h"

namespace felsen {

struct Regraft {
  Port subtree;
  /// The target's end that is nearer to the subtree.
  Port near;
  /// Of the subtree's branch, and of the near and the far part of the target.
  std::array<double, 3> lengths;
  double value = 0;
};

/// The best of the `chosen` places, with the three lengths at its junction fitted. There is none if
/// all fall far below `value`.
std::optional<Regraft> best_regraft(DraftTree& draft, Port subtree, std::span<const Place> places,
                                    std::vector<int> chosen, double value);

}  // namespace felsen
