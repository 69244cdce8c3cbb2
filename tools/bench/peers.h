// A likelihood as the peers take it.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "tools/bench/workload.h"

namespace felsen::bench {

/// A tree as the peers take it: binary, with the tips numbered first. What makes it binary has the
/// last matrix, of length zero, and the last tip, which has no data.
struct PeerTree {
  struct Join {
    int node;
    int left;
    int left_matrix;
    int right;
    int right_matrix;

    bool operator==(const Join&) const = default;
  };

  PeerTree(const Workload& workload, const Tree& tree);

  std::vector<Join> joins;
};

struct PeerProblem {
  explicit PeerProblem(const Workload& workload);

  /// The states that a tip allows in a pattern, one bit each.
  std::uint64_t state_set(int tip, std::size_t pattern) const;
  /// `[pattern][state]`
  std::vector<double> tip_partials(int tip) const;

  SitePatterns patterns;
  int tips;
  int states;
  /// Enough for each tree of the workload.
  int joins = 0;
  int matrices = 0;
  /// Those that occur.
  std::vector<std::uint64_t> state_sets;
  std::vector<double> rate_matrix;
  std::vector<double> frequencies;
  std::vector<double> category_rates;
  std::vector<double> category_weights;
};

/// The log-likelihood at these lengths. The model's eigensystem is computed once, beforehand.
using Peer = std::function<double(const PeerTree&, const std::vector<double>& lengths)>;

/// Each setting that is worth trying. The benchmark takes the fastest that gives the right value,
/// so a peer scales only where the tree needs it.
std::vector<std::function<Peer()>> beagle_settings(const PeerProblem& problem);

/// A proposal: the matrix that changes, or -1, with its length; and the joins to compute again.
struct PeerPath {
  int matrix;
  double length;
  std::vector<PeerTree::Join> joins;
};

/// The log-likelihood of a proposal, which goes to spare buffers and so needs no undoing.
using PathPeer = std::function<double(const PeerPath&)>;

/// Whether a peer's value is felsen's.
inline bool agree(double a, double b) { return std::abs(a - b) <= 1e-9 * std::abs(b); }

}  // namespace felsen::bench
