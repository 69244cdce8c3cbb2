#include "src/kernels/walker.h"

#include <utility>

namespace felsen::kernels {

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

Records Commons::records_for(const Region& region) const {
  const std::size_t nodes = region.nodes.size();
  return {std::vector<Records::Scaling>(options.care == Care::kNone ? 0 : nodes),
          std::vector<std::uint32_t>(is_gradient ? nodes : 0)};
}

Walker::Walker(Commons& commons, const Region& region, const Memory& memory)
    : commons_(commons), memory_(memory) {
  if (&region == &commons.shard.dense) of_dense_ = commons.records_for(region);
}

void Walker::start_block(std::size_t first_pattern, std::size_t patterns) {
  first_pattern_ = first_pattern;
  patterns_ = patterns;
  block_shifts_.clear();
}

Table Walker::table_of(const PlannedNode& node) const {
  const Memory& memory = node.is_top ? commons_.tops : memory_;
  const std::size_t unit = memory.scale * commons_.whole_row;
  return {memory.messages + node.*memory.messages_at * unit,
          memory.adjoints + node.reused_at * unit,
          node.row_count * memory.scale * layout().row_size};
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
  const Step step = step_of(node);
  const double smallest = commons_.kernels.forward(layout(), step, workspace_);
  if (commons_.options.care == Care::kNone) {
    if (smallest < kSafeMessage)
      commons_.may_have_underflowed.store(true, std::memory_order_relaxed);
    return;
  }
  Records::Scaling& scaling = scaling_of(index);
  scaling.own.clear();
  scaling.least = smallest;
  Shifts& shifts = node.is_dense ? block_shifts_ : scaling.shifts;
  if (smallest < kSafeMessage || !commons_.wide.empty()) keep_in_range(index, step, shifts);
  if (node.is_tip()) return;
  for (const auto& [child, rows] :
       {std::pair(node.left, step.left.rows), std::pair(node.right, step.right.rows)}) {
    Shifts& below = scaling_of(child).shifts;
    if (below.empty()) continue;
    shifts.start(step.row_count, layout().categories);
    shifts.inherit(below, rows);
    if (!node.is_dense) below = Shifts();
  }
}

void Walker::keep_in_range(std::int32_t index, const Step& step, Shifts& shifts) {
  const PlannedNode& node = nodes_[index];
  Records::Scaling& scaling = scaling_of(index);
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
    shifts.add(layout(), step.row_count, wide_of(index).rows());
  }
  if (!has_small) return;
  rescale(layout(), step.own, step.row_count, scaling.own);
  shifts.add(layout(), step.row_count, scaling.own);
}

double Walker::least_partial() {
  if (least_partial_ == 0) {
    least_partial_ =
        smallest_above_zero(commons_.arrays.tips.value, commons_.tip_rows * layout().states);
  }
  return least_partial_;
}

void Walker::repeat(std::int32_t index) {
  const Step step = step_of(nodes_[index]);
  commons_.kernels.forward(layout(), step, workspace_);
  if (!commons_.wide.empty()) wide_of(index).repeat(layout(), step.own);
  repeat_rescalings(index, step.own.messages);
}

void Walker::repeat_rescalings(std::int32_t index, Out numbers) {
  if (commons_.options.care == Care::kNone) return;
  for (const Rescaling& rescaling : scaling_of(index).own) apply(rescaling, layout(), numbers);
}

void Walker::backward(std::int32_t index) {
  const PlannedNode& node = nodes_[index];
  Step step = step_of(node);
  repeat_rescalings(index, step.own.adjoints);
  if (!node.is_tip()) {
    step.left.summed_rows = &summed_rows_of(node.left);
    step.right.summed_rows = &summed_rows_of(node.right);
  }
  if (!commons_.wide.empty()) {
    if (!node.is_tip()) {
      clear_unless_summed(node.left);
      clear_unless_summed(node.right);
    }
    wide_of(index).pull_back(layout(), step, wide_of(node.left), wide_of(node.right));
  }
  commons_.kernels.backward(layout(), step, workspace_);
  // The next block begins anew.
  summed_rows_of(index) = 0;
}

/// The slow path adds to any row, and so needs them cleared.
void Walker::clear_unless_summed(std::int32_t index) {
  if (std::exchange(summed_rows_of(index), UINT32_MAX) > 0) return;
  const Table table = table_of(nodes_[index]);
  clear(table.adjoints, table.slab_stride * layout().slabs());
}

}  // namespace felsen::kernels
