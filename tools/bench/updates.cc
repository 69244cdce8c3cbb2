#include "tools/bench/updates.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>
#include <set>

#include "tools/bench/libpll.h"
#include "tools/bench/timing.h"

namespace felsen::bench {
namespace {

constexpr int kMoves = 64;

/// A new length for `node` or, if there is an uncle, an interchange with that.
struct Move {
  int node;
  int uncle;
  double length;
  /// What libpll must do for it.
  PeerPath path;
};

/// The joins from the one above `node` to the root, with `node` and its uncle exchanged.
PeerPath path_of(const PeerTree& tree, const Move& move) {
  std::vector<PeerTree::Join> joins = tree.joins;
  const auto place_of = [&](int branch) {
    for (PeerTree::Join& join : joins) {
      if (join.left_matrix == branch) return std::tuple(join.node, &join.left, &join.left_matrix);
      if (join.right_matrix == branch) {
        return std::tuple(join.node, &join.right, &join.right_matrix);
      }
    }
    throw std::logic_error("a branch is in no join");
  };
  const auto [lowest, child, matrix] = place_of(move.node);
  std::set<int> changed = {lowest};
  if (move.uncle >= 0) {
    const auto [other, other_child, other_matrix] = place_of(move.uncle);
    std::swap(*child, *other_child);
    std::swap(*matrix, *other_matrix);
    changed.insert(other);
  }
  for (const PeerTree::Join& join : tree.joins) {
    if (changed.contains(join.left) || changed.contains(join.right)) changed.insert(join.node);
  }
  PeerPath path{move.uncle >= 0 ? -1 : move.node, move.length};
  // The exchange may put a child after its parent in the list, so each pass adds what is ready.
  while (!changed.empty()) {
    for (const PeerTree::Join& join : joins) {
      if (changed.contains(join.left) || changed.contains(join.right)) continue;
      if (changed.erase(join.node) > 0) path.joins.push_back(join);
    }
  }
  return path;
}

std::vector<Move> draw_moves(const Workload& workload, bool are_interchanges) {
  const Tree& tree = workload.trees[0];
  const PeerTree joins(workload, tree);
  std::mt19937_64 random(1);
  std::vector<Move> moves;
  while (moves.size() < kMoves) {
    const int node = static_cast<int>(random() % tree.branch_count());
    Move move{node, -1, 1.1 * tree.lengths()[node]};
    if (are_interchanges) {
      const int parent = tree.parents()[node];
      if (parent == tree.root()) continue;
      const std::span family = tree.children(tree.parents()[parent]);
      move.uncle = family.front() == parent ? family.back() : family.front();
    }
    move.path = path_of(joins, move);
    moves.push_back(std::move(move));
  }
  return moves;
}

/// Seconds per move: libpll's, then felsen's.
std::vector<double> time_moves(const Workload& workload, bool are_interchanges, int turns) {
  const std::vector<Move> moves = draw_moves(workload, are_interchanges);
  IncrementalLikelihood state({{"", workload.patterns, workload.model}}, workload.trees[0]);
  const auto in_felsen = [&](const Move& move) {
    move.uncle >= 0 ? state.swap_subtrees(move.node, move.uncle)
                    : state.set_length(move.node, move.length);
    const double value = state.log_likelihood();
    state.reject();
    return value;
  };
  std::vector<Contender> contenders;
  const PeerProblem problem(workload);
  const Tree& tree = workload.trees[0];
  for (const PathPeer& peer : LibpllBuild().path_peers(problem, {workload, tree}, tree.lengths())) {
    const auto is_right = [&](const Move& move) { return agree(peer(move.path), in_felsen(move)); };
    if (!std::ranges::all_of(moves, is_right)) continue;
    contenders.push_back({[&, peer] {
      for (const Move& move : moves) peer(move.path);
    }});
  }
  if (contenders.empty()) throw std::runtime_error("libpll and felsen disagree on a proposal");
  contenders.push_back({[&] { std::ranges::for_each(moves, in_felsen); }});
  const std::vector<double> t = time_interleaved(contenders, turns);
  return {*std::min_element(t.begin(), t.end() - 1) / kMoves, t.back() / kMoves};
}

}  // namespace

void report_updates(std::span<const Workload> workloads, int turns) {
  if (workloads.empty()) return;
  fmt::print(
      "\n| proposal | one branch: libpll, us | felsen, us | times faster | NNI: libpll, us | "
      "felsen, "
      "us | times faster |\n| --- | --- | --- | --- | --- | --- | --- |\n");
  for (const Workload& workload : workloads) {
    fmt::print("| {} |", workload.name);
    for (const bool are_interchanges : {false, true}) {
      const std::vector<double> t = time_moves(workload, are_interchanges, turns);
      fmt::print(" {:.0f} | {:.0f} | {:.1f} |", 1e6 * t[0], 1e6 * t[1], t[0] / t[1]);
    }
    fmt::print("\n");
  }
}

}  // namespace felsen::bench
