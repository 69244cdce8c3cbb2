// Going from node to node within a pass, on one thread.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "src/kernels/pass.h"
#include "src/kernels/wide_rows.h"

namespace felsen::kernels {

/// Where the tables of some nodes lie.
struct Memory {
  Out messages;
  std::size_t PlannedNode::* messages_at;
  Out adjoints;
  /// For how many rows each planned one stands.
  std::size_t scale = 1;
};

/// What a node's forward step leaves for later ones.
struct Scaling {
  struct Rescaled {
    std::vector<Rescaling> own;
    /// With those of the nodes below. Dense nodes share one instead.
    Shifts shifts;
  };

  /// No number of its table lies between zero and this.
  double least;
  /// Null at most nodes.
  std::unique_ptr<Rescaled> rescaled;
};

/// What the walkers of one pass share.
struct Commons {
  Commons(const TipData& tip_data, const Shard& of_shard, const PruningArrays& all_arrays,
          const PassOptions& all_options);

  const Layout& layout() const { return kernels.layout; }
  std::size_t matrices_size() const { return arrays.categories * arrays.states * arrays.states; }
  /// By `PlannedNode::place`, if the pass rescales.
  std::vector<Scaling> scalings_for(const Region& region) const {
    return std::vector<Scaling>(options.care == Care::kNone ? 0 : region.nodes.size());
  }

  const Shard& shard;
  const PruningArrays& arrays;
  const PassOptions& options;
  const std::size_t tip_rows;
  const bool is_gradient = static_cast<bool>(arrays.patterns.weights);
  const StepKernels kernels = step_kernels(arrays.states, arrays.categories, arrays.has_tangents);
  /// The numbers of a row, over all slabs.
  const std::size_t whole_row = layout().slabs() * layout().row_size;
  const Scratch scratch{arrays.has_tangents};
  const Out identity = scratch.take_zeros(matrices_size());
  const Out root_matrices = scratch.take(matrices_size());
  Memory tops{};
  Table tips{};
  std::vector<std::uint32_t> rows_of_ones;
  std::vector<Scaling> of_repeats = scalings_for(shard.repeats);
  /// By dense node: how many rows of each child's adjoints the blocks so far have cleared.
  std::vector<std::array<std::uint32_t, 2>> cleared_rows{is_gradient ? shard.dense.nodes.size()
                                                                     : 0};
  /// By node, if there are any, with one more that stays empty.
  std::vector<WideRows> wide;
  std::atomic<bool> may_have_underflowed = false;
};

/// Runs the steps of subtrees, or those of the dense nodes for one block at a time.
class Walker {
 public:
  /// `memory` is for the region's nodes, but the tops of subtrees.
  Walker(Commons& commons, const Region& region, const Memory& memory);

  void start_block(std::size_t first_pattern, std::size_t patterns);
  /// Of the block's rows, so far.
  const Shifts& shifts() const { return block_shifts_; }
  Table table_of(const PlannedNode& node) const;

  void forward(std::int32_t index);
  /// Writes the same messages once more.
  void repeat(std::int32_t index);
  void backward(std::int32_t index);

 private:
  const Layout& layout() const { return commons_.layout(); }
  const Memory& memory_of(const PlannedNode& node) const {
    return node.is_top ? commons_.tops : memory_;
  }
  Scaling& scaling_of(std::int32_t index) {
    return (nodes_[index].is_dense ? of_dense_ : commons_.of_repeats)[nodes_[index].place];
  }
  WideRows& wide_of(std::int32_t child) {
    return child < 0 ? commons_.wide.back() : commons_.wide[child];
  }

  /// Of the node at this place in the region, if there is one.
  void prefetch_matrices(std::size_t place, bool with_adjoints) const;
  Child child_of(const PlannedNode& node, std::int32_t child, std::size_t rows) const;
  Step step_of(const PlannedNode& node) const;
  Scaling::Rescaled& rescaled_at(std::int32_t index);
  Shifts& shifts_at(std::int32_t index);
  void keep_in_range(std::int32_t index, const Step& step);
  double least_partial();
  void repeat_rescalings(std::int32_t index, Out numbers);
  void find_new_rows(const PlannedNode& node, std::size_t side, Child& child);

  Commons& commons_;
  const PlannedNode* const nodes_ = commons_.shard.nodes.data();
  const std::span<const std::int32_t> order_;
  const Memory memory_;
  const Scratch scratch_{commons_.arrays.has_tangents};
  const Out workspace_ = scratch_.take(commons_.kernels.workspace_size);
  const Out unused_adjoints_ =
      scratch_.take_zeros(commons_.is_gradient ? commons_.matrices_size() : 0);
  std::vector<Scaling> of_dense_;
  std::size_t first_pattern_ = 0;
  std::size_t patterns_ = 0;
  Shifts block_shifts_;
  /// Zero until it is needed.
  double least_partial_ = 0;
};

}  // namespace felsen::kernels
