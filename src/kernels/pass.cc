#include "src/kernels/pass.h"

#include <algorithm>
#include <ranges>
#include <span>
#include <vector>

#include "src/kernels/wide_rows.h"

namespace felsen::kernels {
namespace {

/// What a block's dense nodes may take, to stay in the second-level cache.
constexpr std::size_t kBlockBytes = std::size_t{384} << 10U;

class Pass {
 public:
  Pass(const TipData& tips, const Shard& shard, const PruningArrays& arrays,
       const PassOptions& options)
      : shard_(shard),
        arrays_(arrays),
        options_(options),
        adjoints_(options.adjoints),
        tip_rows_(tips.row_count()),
        is_gradient_(static_cast<bool>(arrays.patterns.weights)),
        kernels_(step_kernels(arrays.states, arrays.categories, arrays.has_tangents)),
        scratch_(arrays.has_tangents),
        block_(block_size()),
        shifts_(shard.nodes.size()),
        wide_(options.is_wide ? shard.nodes.size() + 1 : 0,
              WideRows(is_gradient_ || arrays.has_tangents)),
        outcomes_(shard.nodes.size()) {
    const std::size_t tips_size = (tip_rows_ + 1) * layout().row_size;
    tip_table_.messages = tip_table_.adjoints = scratch_.take_zeros(tips_size);
    lay_out_tips(layout(), arrays.tips, tip_rows_, tip_table_.messages);
    if (adjoints_.of_tips) {
      tip_table_.adjoints = scratch_.take_zeros(tips_size);
      rows_of_ones_.assign(tips.code_bound, tip_rows_);
    }
    write_identities(layout(), identity_.value);
    write_root_matrices(layout(), arrays.root, root_matrices_);
  }

  void run() {
    for (const std::int32_t node : shard_.repeats.nodes) forward(node, shifts_[node]);
    if (is_gradient_) {
      for (const std::int32_t node : shard_.dense.nodes) clear_child_adjoints(node, false);
    }
    const std::size_t of_repeats = rescalings_.size();
    for (first_ = 0; first_ < shard_.patterns; first_ += block_) {
      run_block();
      rescalings_.resize(of_repeats);
    }
    if (!is_gradient_ || is_idle_) return;
    if (recomputes_) {
      recompute_and_pull_back();
    } else {
      for (const std::int32_t node : std::views::reverse(shard_.repeats.nodes)) backward(node);
    }
    if (adjoints_.of_tips) {
      add_tip_adjoints(layout(), tip_table_.adjoints, tip_rows_, adjoints_.of_tips);
    }
  }

  bool may_have_underflowed() const { return may_have_underflowed_; }

 private:
  /// Of a node's forward step.
  struct Outcome {
    /// Its range of `rescalings_`.
    std::size_t first_rescaling;
    std::size_t end_of_rescalings;
    /// No number of its table lies between zero and this.
    double least;
  };

  /// The rows of one region's messages and adjoints.
  struct Memory {
    Out messages;
    std::size_t PlannedNode::* messages_at;
    Out adjoints;
  };

  const Layout& layout() const { return kernels_.layout; }
  std::size_t whole_row() const { return layout().slabs() * layout().row_size; }
  std::size_t matrices_size() const { return arrays_.categories * arrays_.states * arrays_.states; }

  std::size_t block_size() const {
    const std::size_t rows = shard_.dense.reused_rows + (is_gradient_ ? shard_.dense.kept_rows : 0);
    const std::size_t planes = arrays_.has_tangents ? 2 : 1;
    const std::size_t fitting = kBlockBytes / (rows * whole_row() * planes * sizeof(double));
    const std::size_t most = std::clamp(fitting, kernels_.smallest_block, kLargestBlock) / 8 * 8;
    const std::size_t blocks = (shard_.patterns + most - 1) / most;
    return round_up((shard_.patterns + blocks - 1) / blocks, 8);
  }

  Memory take_memory(const Region& region, std::size_t unit, bool recomputes) const {
    const Out reused = scratch_.take(region.reused_rows * unit);
    if (!is_gradient_) return {reused, &PlannedNode::reused_at, reused};
    if (!recomputes) return {scratch_.take(region.kept_rows * unit), &PlannedNode::kept_at, reused};
    return {scratch_.take(std::max(region.reused_rows, region.subtree_rows) * unit),
            &PlannedNode::reused_at, reused};
  }

  Table table_of(const PlannedNode& node) const {
    const Memory& memory = node.is_dense ? dense_ : repeats_;
    const std::size_t scale = node.is_dense ? block_ : 1;
    const std::size_t unit = scale * whole_row_;
    return {memory.messages + node.*memory.messages_at * unit,
            memory.adjoints + node.reused_at * unit, node.row_count * scale * layout().row_size};
  }

  Child child_of(const PlannedNode& node, std::int32_t child, std::size_t rows) const {
    const PlannedNode& below = shard_.nodes[child];
    const std::size_t skipped = node.is_dense && !below.is_dense ? first_ : 0;
    return {table_of(below), shard_.rows.data() + rows + skipped};
  }

  Step step_of(const PlannedNode& node) const {
    Step step;
    if (node.branch >= 0) {
      step.matrices = arrays_.matrices + node.branch * options_.branch_size;
      if (is_gradient_) {
        step.matrix_adjoints = adjoints_.of_branches + node.branch * options_.branch_size;
      }
    } else {
      step.matrices = node.branch == kRootBranch ? root_matrices_ : identity_;
      step.matrix_adjoints = node.branch == kRootBranch ? adjoints_.of_root : unused_adjoints_;
      step.only_joins = node.branch == kNoBranch;
    }
    if (node.is_tip()) {
      // Only a step with two children gives them adjoints, so then a tip is paired with ones.
      step.left = {tip_table_, shard_.rows.data() + node.left_rows};
      step.right = {tip_table_, adjoints_.of_tips ? rows_of_ones_.data() : nullptr};
    } else {
      step.left = child_of(node, node.left, node.left_rows);
      step.right = child_of(node, node.right, node.right_rows);
    }
    step.own = table_of(node);
    step.row_count = node.is_dense ? std::min(block_, shard_.patterns - first_) : node.row_count;
    return step;
  }

  /// All dense nodes have the same rows, and so add to the same `shifts`.
  void forward(std::int32_t index, Shifts& shifts) {
    const PlannedNode& node = shard_.nodes[index];
    const Step step = step_of(node);
    const double smallest = kernels_.forward(layout(), step, workspace_);
    const std::size_t before = rescalings_.size();
    outcomes_[index] = {before, before, smallest};
    if (smallest < kSafeMessage || !wide_.empty()) keep_in_range(index, step, shifts);
    if (node.is_tip()) return;
    for (const auto& [child, rows] :
         {std::pair(node.left, step.left.rows), std::pair(node.right, step.right.rows)}) {
      if (shifts_[child].empty()) continue;
      shifts.start(step.row_count, layout().categories);
      shifts.inherit(shifts_[child], rows);
      if (!node.is_dense) shifts_[child] = Shifts();
    }
  }

  void keep_in_range(std::int32_t index, const Step& step, Shifts& shifts) {
    const PlannedNode& node = shard_.nodes[index];
    Outcome& outcome = outcomes_[index];
    const bool has_small = outcome.least < kSafeMessage;
    if (outcome.least == 0) {
      outcome.least = smallest_above_zero(step.matrices.value, matrices_size()) *
                      (node.is_tip() ? least_partial()
                                     : outcomes_[node.left].least * outcomes_[node.right].least);
    }
    may_have_underflowed_ = may_have_underflowed_ || outcome.least < kNearUnderflow;

    if (!wide_.empty()) {
      wide_[index].mend(layout(), step, wide_of(node.left), wide_of(node.right), has_small);
      shifts.add(layout(), step.row_count, wide_[index].rows());
    }
    if (!has_small) return;
    rescale(layout(), step.own, step.row_count, rescalings_);
    outcome.end_of_rescalings = rescalings_.size();
    shifts.add(layout(), step.row_count,
               std::span<const Rescaling>(rescalings_).subspan(outcome.first_rescaling));
  }

  WideRows& wide_of(std::int32_t child) { return child < 0 ? wide_.back() : wide_[child]; }

  double least_partial() {
    if (least_partial_ == 0)
      least_partial_ = smallest_above_zero(arrays_.tips.value, tip_rows_ * arrays_.states);
    return least_partial_;
  }

  void clear_child_adjoints(std::int32_t index, bool of_dense_children) const {
    const PlannedNode& node = shard_.nodes[index];
    if (node.is_tip()) return;
    for (const std::int32_t child : {node.left, node.right}) {
      if (shard_.nodes[child].is_dense != of_dense_children) continue;
      const Table table = table_of(shard_.nodes[child]);
      clear(table.adjoints, table.slab_stride * slabs_);
    }
  }

  void backward(std::int32_t index) {
    const PlannedNode& node = shard_.nodes[index];
    const Step step = step_of(node);
    repeat_rescalings(index, step.own.adjoints);
    clear_child_adjoints(index, node.is_dense);
    if (!wide_.empty())
      wide_[index].pull_back(layout(), step, wide_of(node.left), wide_of(node.right));
    kernels_.backward(layout(), step, workspace_);
  }

  /// The top of a subtree needs only its adjoints, and the messages below it.
  void recompute_and_pull_back() {
    repeats_.messages_at = &PlannedNode::kept_in_subtree_at;
    std::span<const std::int32_t> rest = shard_.repeats.nodes;
    for (const std::size_t start : std::views::reverse(shard_.repeats.subtree_starts)) {
      const std::span subtree = rest.subspan(start);
      rest = rest.first(start);
      for (const std::int32_t index : subtree.first(subtree.size() - 1)) {
        const Step step = step_of(shard_.nodes[index]);
        kernels_.forward(layout(), step, workspace_);
        if (!wide_.empty()) wide_[index].repeat(step.own);
        repeat_rescalings(index, step.own.messages);
      }
      for (const std::int32_t index : std::views::reverse(subtree)) backward(index);
    }
  }

  void repeat_rescalings(std::int32_t index, Out numbers) const {
    for (std::size_t i = outcomes_[index].first_rescaling; i < outcomes_[index].end_of_rescalings;
         ++i) {
      apply(rescalings_[i], layout(), numbers);
    }
  }

  void run_block() {
    block_shifts_.clear();
    for (const std::int32_t node : shard_.dense.nodes) forward(node, block_shifts_);
    options_.at_root(layout(), table_of(shard_.nodes.back()), block_shifts_, first_,
                     std::min(block_, shard_.patterns - first_));
    if (!is_gradient_) return;
    for (const std::int32_t node : std::views::reverse(shard_.dense.nodes)) {
      backward(node);
      if (is_idle_) return;
    }
  }

  const Shard& shard_;
  const PruningArrays& arrays_;
  const PassOptions& options_;
  const Adjoints adjoints_;
  /// Then only the root has adjoints.
  const bool is_idle_ = has_no_weight(arrays_);
  const std::size_t tip_rows_;
  const bool is_gradient_;
  const StepKernels kernels_;
  const Scratch scratch_;
  const std::size_t block_;
  const std::size_t slabs_ = layout().slabs();
  const std::size_t whole_row_ = whole_row();
  const bool recomputes_ =
      is_gradient_ && recomputes_subtrees(shard_.repeats, arrays_.states, whole_row_);
  Memory repeats_ = take_memory(shard_.repeats, whole_row_, recomputes_);
  const Memory dense_ = take_memory(shard_.dense, whole_row_* block_, false);
  const Out workspace_ = scratch_.take(kernels_.workspace_size);
  const Out identity_ = scratch_.take_zeros(matrices_size());
  const Out unused_adjoints_ = scratch_.take_zeros(matrices_size());
  const Out root_matrices_ = scratch_.take(matrices_size());
  Table tip_table_{};
  std::vector<std::uint32_t> rows_of_ones_;
  /// The first pattern of the current block.
  std::size_t first_ = 0;
  std::vector<Shifts> shifts_;
  Shifts block_shifts_;
  /// By node, if there are any, with one more that stays empty.
  std::vector<WideRows> wide_;
  std::vector<Rescaling> rescalings_;
  std::vector<Outcome> outcomes_;
  /// Zero until it is needed.
  double least_partial_ = 0;
  bool may_have_underflowed_ = false;
};

}  // namespace

bool recomputes_subtrees(const Region& repeats, std::size_t states, std::size_t row_size) {
  return states <= 4 && repeats.kept_rows > 4 * repeats.subtree_rows &&
         repeats.kept_rows * row_size * sizeof(double) > kMostKeptBytes;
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
  Pass pass(tips, shard, arrays, options);
  pass.run();
  return pass.may_have_underflowed();
}

}  // namespace felsen::kernels
