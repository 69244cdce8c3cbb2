// The cost by parsimony of each place for a subtree, and trees that are built from it.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "src/analyses/search/characters.h"
#include "src/support/random.h"

namespace felsen {

/// A branch that a subtree could hang from.
struct Place {
  /// Its end that is nearer to where the scan began.
  Port near;
  /// The subtree that the way there passes last.
  Port passed;
  /// The place before it on that way, or -1.
  int previous;
  int depth;
  /// The weight of the changes, less that where the scan began.
  double cost;
};

class Parsimony {
 public:
  /// Both must outlive this. The tree may be incomplete.
  Parsimony(const Characters& characters, const UnrootedTree& tree);

  /// After the tree has a new branch there.
  void forget(Port port) { valid_.drop_branch(port); }

  /// The places around the branch that `sides` would form, each before those behind it. The scan
  /// ends sooner where the cost has risen steeply. They last until the next call.
  std::span<const Place> places(Port subtree, std::array<Port, 2> sides);
  /// Likewise, all places.
  std::span<const Place> all_places(Port subtree, std::array<Port, 2> sides);

  /// The weight of all changes on a complete tree.
  double score();

 private:
  const std::uint64_t* sets_of(Port port);
  std::span<const Place> scan(Port subtree, std::array<Port, 2> sides, int radius, int sure_radius);

  const Characters& characters_;
  const UnrootedTree& tree_;
  const kernels::FitchKernels kernels_ = kernels::fitch_kernels();
  const kernels::FitchShape shape_ = characters_.shape();
  ValidPorts valid_{tree_};
  std::vector<std::uint64_t> sets_;
  /// By depth: those of the rest of the tree, without the subtree.
  std::vector<std::uint64_t> outside_;
  std::vector<Place> places_;
};

/// Adds the taxa in a random order, each where it costs least, and then moves subtrees while that
/// gains. All lengths are zero.
UnrootedTree parsimony_tree(const Characters& characters, Random& random);

}  // namespace felsen
