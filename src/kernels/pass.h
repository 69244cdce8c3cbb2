// One pass over one shard, for some or all of the categories.
#pragma once

#include <functional>

#include "src/kernels/prune.h"

namespace felsen::kernels {

/// Messages beyond this leave the cache.
inline constexpr std::size_t kMostKeptBytes = std::size_t{8} << 20U;

/// Whether a gradient computes small subtrees again, which with few states is faster than fetching
/// them from memory. A row has this many numbers over all categories.
bool recomputes_subtrees(const Shard& shard, std::size_t states, std::size_t row_size);

/// What a pass adds to. The root's are matrices, whose first rows count.
struct Adjoints {
  Out of_branches;
  Out of_root;
  Out of_tips;
};

/// How far a pass goes to keep its numbers from underflow.
enum class Care : std::uint8_t { kNone, kRescales, kKeepsWideRows };

struct PassOptions {
  Adjoints adjoints;
  /// How far apart the branches' matrices, and their adjoints, lie.
  std::size_t branch_size;
  Care care;
  /// Takes the root's table for `count` of the shard's patterns from `first` on, as
  /// `finish_patterns` does.
  std::function<void(const Layout&, const Table&, const Shifts&, std::size_t first,
                     std::size_t count)>
      at_root;
  /// With more than one, calls of `at_root` may overlap.
  Threads threads{1};
};

/// Whether all of `arrays.root` is zero.
bool has_no_weight(const PruningArrays& arrays);

/// Returns whether some number may have come near underflow.
bool run_pass(const TipData& tips, const Shard& shard, const PruningArrays& arrays,
              const PassOptions& options);

}  // namespace felsen::kernels
