// The plan of a pass over one tree. It depends on the topology and the data, never on parameters.
//
// A node keeps one row per *class*: a distinct pattern of the tips below it. Near the root few
// patterns repeat, and nodes are *dense*: they have one row per pattern, and are computed for a
// block of patterns at a time, while that is in the cache. The others form subtrees, each with its
// *top* under a dense node.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "src/kernels/binary_tree.h"
#include "src/support/threads.h"

namespace felsen::kernels {

/// The most patterns in a block.
inline constexpr std::size_t kLargestBlock = 256;

/// A range of patterns with a plan of its own. The ranges depend on the data alone.
struct PatternRange {
  std::size_t first_pattern;
  std::size_t patterns;
};

struct TipData {
  /// A taxon's code in a pattern is a row of `table`, counted from the taxon's first row.
  TipData(std::vector<std::span<const std::uint16_t>> tip_codes, std::span<const double> table,
          std::span<const std::uint32_t> tip_first_rows, std::size_t state_count);

  std::size_t row_count() const { return partials.size() / states; }

  std::vector<std::span<const std::uint16_t>> codes;
  /// `[row][state]`
  std::span<const double> partials;
  std::span<const std::uint32_t> first_rows;
  std::size_t states;
  /// Above every code.
  std::size_t code_bound = 1;
  std::vector<PatternRange> ranges;
  /// By range, then by taxon: the codes that occur, in the order of their first patterns.
  std::vector<std::vector<std::vector<std::uint16_t>>> present;
};

struct PlannedNode : BinaryNode {
  bool is_dense = false;
  bool is_top = false;
  /// Among its region's nodes.
  std::uint32_t place = 0;
  /// For a dense node it is one, which stands for a block.
  std::uint32_t row_count = 1;
  /// Where the children's rows are listed in `Shard::rows`. A tip lists its rows of the tips'
  /// partials, in which the one after the last is all ones. A dense node lists a row per pattern.
  std::size_t left_rows = 0;
  std::size_t right_rows = 0;
  /// Its first row, if every node's rows are kept, and the same within its subtree.
  std::size_t kept_at = 0;
  std::size_t kept_in_subtree_at = 0;
  /// Its first row, if rows are reused once the parent has read them. That serves the messages of a
  /// value, and, since they are needed in just the reverse order, all adjoints. A top has this
  /// alone, among the tops.
  std::size_t reused_at = 0;
};

/// The nodes that are dense, or the others, in post-order. The counts leave out the tops.
struct Region {
  std::vector<std::int32_t> nodes;
  std::size_t kept_rows = 0;
  std::size_t reused_rows = 0;
};

/// The plan for one range of patterns.
struct Shard : PatternRange {
  std::vector<PlannedNode> nodes;
  /// It starts with 0, 1, 2 and so on: the rows of a dense child.
  std::vector<std::uint32_t> rows;
  Region repeats;
  Region dense;
  /// Where each subtree starts among the nodes of `repeats`, and where the last ends.
  std::vector<std::size_t> subtree_starts = {0};
  std::size_t top_rows = 0;
  /// The most rows below one top.
  std::size_t subtree_rows = 0;
  /// A topology that is made by hand may give several nodes one branch's matrices.
  bool shares_branches = false;
};

struct Schedule {
  Schedule(const TipData& tips, std::span<const std::int64_t> topology, const Threads& threads);

  std::size_t bytes() const;

  std::vector<Shard> shards;
};

}  // namespace felsen::kernels
