#include "src/kernels/walker.h"

#include <algorithm>
#include <span>
#include <utility>

namespace felsen::kernels {
namespace {

/// In a large tree most steps have so few rows that they would mostly wait for their matrices. So
/// the first numbers of those are asked for this many steps earlier.
constexpr std::size_t kStepsAhead = 6;
constexpr std::size_t kMatrixEntriesAhead = 64;
/// Reverse steps read the kept tables from the last to the first, each forwards, which the
/// processor does not foresee. So each step asks for what lies this many numbers below its own.
constexpr std::size_t kMessagesAhead = 8192;

}  // namespace

Commons::Commons(const TipData& tip_data, const Shard& of_shard, const PruningArrays& all_arrays,
                 const PassOptions& all_options)
    : shard(of_shard), arrays(all_arrays), options(all_options), tip_rows(tip_data.row_count()) {
  const std::size_t tops_size = shard.top_rows * whole_row;
  tops = {scratch.take(tops_size), &PlannedNode::reused_at,
          scratch.take(is_gradient ? tops_size : 0)};
  const std::size_t tips_size = (tip_rows + 1) * layout().row_size;
  tips.messages = tips.adjoints = scratch.take_zeros(tips_size);
  lay_out_tips(layout(), arrays.tips, tip_rows, tips.messages);
  if (options.adjoints.of_tips) {
    tips.adjoints = scratch.take_zeros(tips_size);
    rows_of_ones.assign(tip_data.code_bound, tip_rows);
  }
  write_identities(layout(), identity.value);
  write_root_matrices(layout(), arrays.root, root_matrices);
  if (options.care == Care::kKeepsWideRows) {
    wide.assign(shard.nodes.size() + 1, WideRows(is_gradient || arrays.has_tangents));
  }
}

Walker::Walker(Commons& commons, const Region& region, const Memory& memory)
    : commons_(commons), order_(region.nodes), memory_(memory) {
  if (&region == &commons.shard.dense) of_dense_ = commons.scalings_for(region);
}

void Walker::start_block(std::size_t first_pattern, std::size_t patterns) {
  first_pattern_ = first_pattern;
  patterns_ = patterns;
  block_shifts_.clear();
}

Table Walker::table_of(const PlannedNode& node) const {
  const Memory& memory = memory_of(node);
  const std::size_t unit = memory.scale * commons_.whole_row;
  return {memory.messages + node.*memory.messages_at * unit,
          memory.adjoints + node.reused_at * unit,
          node.row_count * memory.scale * layout().row_size};
}

[[gnu::always_inline]] inline void Walker::prefetch_matrices(std::size_t place,
                                                             bool with_adjoints) const {
  if (place >= order_.size()) return;
  const std::int32_t branch = nodes_[order_[place]].branch;
  if (branch < 0) return;
  const std::size_t first = branch * commons_.options.branch_size;
  const std::size_t count = std::min(kMatrixEntriesAhead, commons_.matrices_size());
  const auto ask_for = [&](In array) __attribute__((always_inline)) {
    commons_.arrays.has_tangents ? prefetch<true>(array, count) : prefetch<false>(array, count);
  };
  ask_for(commons_.arrays.matrices + first);
  if (with_adjoints) ask_for(commons_.options.adjoints.of_branches + first);
}

inline Child Walker::child_of(const PlannedNode& node, std::int32_t child, std::size_t rows) const {
  const PlannedNode& below = nodes_[child];
  const std::size_t skipped = node.is_dense && !below.is_dense ? first_pattern_ : 0;
  return {table_of(below), commons_.shard.rows.data() + rows + skipped};
}

inline Step Walker::step_of(const PlannedNode& node) const {
  const PassOptions& options = commons_.options;
  Step step;
  if (node.branch >= 0) {
    step.matrices = commons_.arrays.matrices + node.branch * options.branch_size;
    if (commons_.is_gradient) {
      step.matrix_adjoints = options.adjoints.of_branches + node.branch * options.branch_size;
    }
  } else {
    step.matrices = node.branch == kRootBranch ? commons_.root_matrices : commons_.identity;
    step.matrix_adjoints = node.branch == kRootBranch ? options.adjoints.of_root : unused_adjoints_;
    step.only_joins = node.branch == kNoBranch;
  }
  if (node.is_tip()) {
    // Only a step with two children gives them adjoints, so then a tip is paired with ones.
    step.left = {commons_.tips, commons_.shard.rows.data() + node.left_rows};
    step.right = {commons_.tips, options.adjoints.of_tips ? commons_.rows_of_ones.data() : nullptr};
  } else {
    step.left = child_of(node, node.left, node.left_rows);
    step.right = child_of(node, node.right, node.right_rows);
  }
  step.own = table_of(node);
  step.row_count = node.is_dense ? patterns_ : node.row_count;
  return step;
}

void Walker::forward(std::int32_t index) {
  const PlannedNode& node = nodes_[index];
  prefetch_matrices(node.place + kStepsAhead, false);
  const Step step = step_of(node);
  const double smallest = commons_.kernels.forward(layout(), step, workspace_);
  if (commons_.options.care == Care::kNone) {
    if (smallest < kSafeMessage)
      commons_.may_have_underflowed.store(true, std::memory_order_relaxed);
    return;
  }
  Scaling& scaling = scaling_of(index);
  scaling.least = smallest;
  if (scaling.rescaled) scaling.rescaled->own.clear();
  if (smallest < kSafeMessage || !commons_.wide.empty()) keep_in_range(index, step);
  if (node.is_tip()) return;
  for (const auto& [child, rows] :
       {std::pair(node.left, step.left.rows), std::pair(node.right, step.right.rows)}) {
    Scaling::Rescaled* below = scaling_of(child).rescaled.get();
    if (!below || below->shifts.empty()) continue;
    Shifts& shifts = shifts_at(index);
    shifts.start(step.row_count, layout().categories);
    shifts.inherit(below->shifts, rows);
    if (!node.is_dense) below->shifts = Shifts();
  }
}

Scaling::Rescaled& Walker::rescaled_at(std::int32_t index) {
  std::unique_ptr<Scaling::Rescaled>& rescaled = scaling_of(index).rescaled;
  if (!rescaled) rescaled = std::make_unique<Scaling::Rescaled>();
  return *rescaled;
}

Shifts& Walker::shifts_at(std::int32_t index) {
  return nodes_[index].is_dense ? block_shifts_ : rescaled_at(index).shifts;
}

void Walker::keep_in_range(std::int32_t index, const Step& step) {
  const PlannedNode& node = nodes_[index];
  Scaling& scaling = scaling_of(index);
  const bool has_small = scaling.least < kSafeMessage;
  if (scaling.least == 0) {
    scaling.least = smallest_above_zero(step.matrices.value, commons_.matrices_size()) *
                    (node.is_tip() ? least_partial()
                                   : scaling_of(node.left).least * scaling_of(node.right).least);
  }
  if (scaling.least < kNearUnderflow)
    commons_.may_have_underflowed.store(true, std::memory_order_relaxed);

  if (!commons_.wide.empty()) {
    wide_of(index).mend(layout(), step, wide_of(node.left), wide_of(node.right), has_small);
    shifts_at(index).add(layout(), step.row_count, wide_of(index).rows());
  }
  if (!has_small) return;
  std::vector<Rescaling>& own = rescaled_at(index).own;
  rescale(layout(), step.own, step.row_count, own);
  shifts_at(index).add(layout(), step.row_count, own);
}

double Walker::least_partial() {
  if (least_partial_ == 0) {
    least_partial_ =
        smallest_above_zero(commons_.arrays.tips.value, commons_.tip_rows * layout().states);
  }
  return least_partial_;
}

void Walker::repeat(std::int32_t index) {
  prefetch_matrices(nodes_[index].place + kStepsAhead, false);
  const Step step = step_of(nodes_[index]);
  commons_.kernels.forward(layout(), step, workspace_);
  if (!commons_.wide.empty()) wide_of(index).repeat(layout(), step.own);
  repeat_rescalings(index, step.own.messages);
}

void Walker::repeat_rescalings(std::int32_t index, Out numbers) {
  if (commons_.options.care == Care::kNone || !scaling_of(index).rescaled) return;
  for (const Rescaling& rescaling : rescaled_at(index).own) apply(rescaling, layout(), numbers);
}

inline void Walker::find_new_rows(const PlannedNode& node, std::size_t side, Child& child) {
  const PlannedNode& below = nodes_[side == 0 ? node.left : node.right];
  child.end_of_new_rows = below.is_dense ? patterns_ : below.row_count;
  if (below.is_top) {
    std::uint32_t& cleared = commons_.cleared_rows[node.place][side];
    child.first_new_row = cleared;
    if (cleared < below.row_count) {
      cleared = std::max(cleared, std::ranges::max(std::span(child.rows, patterns_)) + 1);
    }
    child.end_of_new_rows = cleared;
  }
  // The slow path comes before the kernel, and adds to any row.
  if (commons_.wide.empty()) return;
  for (std::size_t slab = 0; slab < layout().slabs(); ++slab) {
    clear(child.table.adjoints +
              (slab * child.table.slab_stride + child.first_new_row * layout().row_size),
          (child.end_of_new_rows - child.first_new_row) * layout().row_size);
  }
  child.first_new_row = child.end_of_new_rows;
}

void Walker::backward(std::int32_t index) {
  const PlannedNode& node = nodes_[index];
  if (std::cmp_greater_equal(node.place, kStepsAhead)) {
    prefetch_matrices(node.place - kStepsAhead, true);
  }
  Step step = step_of(node);
  const In tables = memory_of(node).messages;
  const std::size_t own_at = step.own.messages.value - tables.value;
  step.upcoming = tables + (own_at - std::min(own_at, kMessagesAhead));
  repeat_rescalings(index, step.own.adjoints);
  if (!node.is_tip()) {
    find_new_rows(node, 0, step.left);
    find_new_rows(node, 1, step.right);
  }
  if (!commons_.wide.empty()) {
    wide_of(index).pull_back(layout(), step, wide_of(node.left), wide_of(node.right));
  }
  commons_.kernels.backward(layout(), step, workspace_);
}

}  // namespace felsen::kernels
