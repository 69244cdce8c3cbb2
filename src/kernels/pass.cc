#include "src/kernels/pass.h"

#include <algorithm>
#include <atomic>
#include <optional>
#include <ranges>
#include <span>
#include <thread>
#include <vector>

#include "src/kernels/walker.h"

namespace felsen::kernels {
namespace {

/// What a block's dense nodes may take, to stay in the second-level cache.
constexpr std::size_t kBlockBytes = std::size_t{384} << 10U;

/// Lets each block follow the one before it through the reverse steps, so that on any number of
/// threads they add to a sum in their own order.
class SingleFile {
 public:
  explicit SingleFile(std::size_t blocks) : steps_done_(blocks) {}

  /// However a block ends, it holds up no other.
  class Member {
   public:
    Member(SingleFile& file, std::size_t block)
        : own_(file.steps_done_[block].count),
          ahead_(block > 0 ? &file.steps_done_[block - 1].count : nullptr) {}
    ~Member() {
      // It may be leaving early, by an exception.
      wait_for(SIZE_MAX - 1);
      own_.store(SIZE_MAX, std::memory_order_release);
    }
    Member(const Member&) = delete;
    Member& operator=(const Member&) = delete;

    /// Says that the earlier steps are done, and waits until the block ahead has done this one.
    void begin(std::size_t step) {
      own_.store(step, std::memory_order_release);
      wait_for(step);
    }

   private:
    void wait_for(std::size_t step) {
      while (ahead_ && seen_ <= step && (seen_ = ahead_->load(std::memory_order_acquire)) <= step) {
        std::this_thread::yield();
      }
    }

    std::atomic<std::size_t>& own_;
    const std::atomic<std::size_t>* ahead_;
    /// Each look takes a cache line from another core.
    std::size_t seen_ = 0;
  };

 private:
  struct alignas(64) Counter {
    std::atomic<std::size_t> count = 0;
  };
  std::vector<Counter> steps_done_;
};

/// Up through the subtrees, up and down the dense nodes for each block, and down the subtrees.
class Pass {
 public:
  Pass(const TipData& tips, const Shard& shard, const PruningArrays& arrays,
       const PassOptions& options)
      : commons_(tips, shard, arrays, options) {}

  bool run() {
    climb_subtrees();
    run_blocks();
    if (commons_.is_gradient && !is_idle_) {
      descend_subtrees();
      if (const Out of_tips = options_.adjoints.of_tips) {
        add_tip_adjoints(commons_.layout(), commons_.tips.adjoints, commons_.tip_rows, of_tips);
      }
    }
    return commons_.may_have_underflowed;
  }

 private:
  enum class Messages : std::uint8_t { kReused, kKept, kKeptInSubtree };

  std::size_t block_size() const {
    const Region& dense = shard_.dense;
    const std::size_t rows = dense.reused_rows + (commons_.is_gradient ? dense.kept_rows : 0);
    const std::size_t planes = commons_.arrays.has_tangents ? 2 : 1;
    const std::size_t fitting = kBlockBytes / (rows * commons_.whole_row * planes * sizeof(double));
    const std::size_t most =
        std::clamp(fitting, commons_.kernels.smallest_block, kLargestBlock) / 8 * 8;
    const std::size_t blocks = (shard_.patterns + most - 1) / most;
    return round_up((shard_.patterns + blocks - 1) / blocks, 8);
  }

  Memory take_memory(const Scratch& scratch, const Region& region, Messages messages) const {
    const bool is_dense = &region == &shard_.dense;
    const std::size_t scale = is_dense ? block_ : 1;
    const auto take = [&](std::size_t rows) {
      return scratch.take(rows * scale * commons_.whole_row);
    };
    const Out reused = take(region.reused_rows);
    if (messages == Messages::kReused) return {reused, &PlannedNode::reused_at, reused, scale};
    if (messages == Messages::kKeptInSubtree) {
      return {take(shard_.subtree_rows), &PlannedNode::kept_in_subtree_at, reused};
    }
    return {is_dense ? take(region.kept_rows) : kept_, &PlannedNode::kept_at, reused, scale};
  }

  /// Begins the jobs in their order, on threads that have a walker each.
  template <class Job>
  void share_out(const Region& region, Messages messages, std::size_t jobs, const Job& job) {
    std::atomic<std::size_t> next = 0;
    const auto work = [&](std::size_t /*thread*/) {
      const Scratch scratch(commons_.arrays.has_tangents);
      Walker walker(commons_, region, take_memory(scratch, region, messages));
      for (std::size_t i = next++; i < jobs; i = next++) job(walker, i);
    };
    const std::size_t rows = region.kept_rows * (&region == &shard_.dense ? shard_.patterns : 1);
    const std::size_t steps = commons_.is_gradient ? 2 : 1;
    if (has_common_table_ || steps * rows * commons_.matrices_size() < kSmallestSharedWork) {
      work(0);
    } else {
      options_.threads.for_each(std::min(jobs, options_.threads.count()), std::ref(work));
    }
  }

  using Subtree = std::span<const std::int32_t>;

  /// Threads take the largest first, so that they end together.
  std::vector<Subtree> subtrees(bool is_reversed) const {
    std::vector<Subtree> all;
    all.reserve(shard_.subtree_starts.size());
    const std::int32_t* nodes = shard_.repeats.nodes.data();
    for (std::size_t i = 1; i < shard_.subtree_starts.size(); ++i) {
      all.emplace_back(nodes + shard_.subtree_starts[i - 1], nodes + shard_.subtree_starts[i]);
    }
    if (is_reversed) std::ranges::reverse(all);
    if (options_.threads.count() > 1 && !has_common_table_) {
      std::ranges::sort(all, std::greater(), [&](Subtree subtree) {
        return shard_.nodes[subtree.back()].kept_in_subtree_at;
      });
    }
    return all;
  }

  void climb_subtrees() {
    const std::vector<Subtree> all = subtrees(false);
    share_out(shard_.repeats, keeps_all_ ? Messages::kKept : Messages::kReused, all.size(),
              [&](Walker& walker, std::size_t i) {
                for (const std::int32_t node : all[i]) walker.forward(node);
              });
  }

  void run_blocks() {
    const std::size_t blocks = (shard_.patterns + block_ - 1) / block_;
    SingleFile file(commons_.is_gradient ? blocks : 0);
    const std::vector<std::int32_t>& nodes = shard_.dense.nodes;
    const auto run_block = [&](Walker& walker, std::size_t block) {
      std::optional<SingleFile::Member> member;
      if (commons_.is_gradient) member.emplace(file, block);
      const std::size_t first = block * block_;
      const std::size_t count = std::min(block_, shard_.patterns - first);
      walker.start_block(first, count);
      for (const std::int32_t node : nodes) walker.forward(node);
      options_.at_root(commons_.layout(), walker.table_of(shard_.nodes.back()), walker.shifts(),
                       first, count);
      for (std::size_t step = 0; member && step < (is_idle_ ? 1 : nodes.size()); ++step) {
        member->begin(step);
        walker.backward(nodes[nodes.size() - 1 - step]);
      }
    };
    share_out(shard_.dense, commons_.is_gradient ? Messages::kKept : Messages::kReused, blocks,
              run_block);
  }

  /// The last is the likeliest to be in the cache. A top needs only its adjoints, and the messages
  /// below it.
  void descend_subtrees() {
    const std::vector<Subtree> all = subtrees(true);
    const auto descend = [&](Walker& walker, std::size_t i) {
      const Subtree nodes = all[i];
      for (const std::int32_t node : nodes.first(keeps_all_ ? 0 : nodes.size() - 1)) {
        walker.repeat(node);
      }
      for (const std::int32_t node : std::views::reverse(nodes)) walker.backward(node);
    };
    share_out(shard_.repeats, keeps_all_ ? Messages::kKept : Messages::kKeptInSubtree, all.size(),
              descend);
  }

  Commons commons_;
  const Shard& shard_ = commons_.shard;
  const PassOptions& options_ = commons_.options;
  /// Wide rows, the tips' adjoints and those of a shared branch have one table for all nodes, which
  /// must then come on one thread and in their own order.
  const bool has_common_table_ =
      !commons_.wide.empty() || options_.adjoints.of_tips || shard_.shares_branches;
  /// Then only the root has adjoints.
  const bool is_idle_ = has_no_weight(commons_.arrays);
  const std::size_t block_ = block_size();
  const bool keeps_all_ = commons_.is_gradient &&
                          !recomputes_subtrees(shard_, commons_.arrays.states, commons_.whole_row);
  const Out kept_ =
      commons_.scratch.take(keeps_all_ ? shard_.repeats.kept_rows * commons_.whole_row : 0);
};

}  // namespace

bool recomputes_subtrees(const Shard& shard, std::size_t states, std::size_t row_size) {
  const std::size_t rows = shard.repeats.kept_rows + shard.top_rows;
  return states <= 4 && rows > 4 * shard.subtree_rows &&
         rows * row_size * sizeof(double) > kMostKeptBytes;
}

bool has_no_weight(const PruningArrays& arrays) {
  const auto is_zero = [&](const double* root) {
    return std::all_of(root, root + arrays.categories * arrays.states,
                       [](double x) { return x == 0; });
  };
  return is_zero(arrays.root.value) && is_zero(arrays.root.tangent);
}

bool run_pass(const TipData& tips, const Shard& shard, const PruningArrays& arrays,
              const PassOptions& options) {
  return Pass(tips, shard, arrays, options).run();
}

}  // namespace felsen::kernels
