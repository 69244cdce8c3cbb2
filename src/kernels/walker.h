// Going from node to node within a pass, on one thread.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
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

/// What the steps of a region's nodes leave for later ones, by `PlannedNode::place`.
struct Records {
  struct Scaling {
    std::vector<Rescaling> own;
    /// With those of the nodes below. Dense nodes share one instead.
    Shifts shifts;
    /// No number of the table lies between zero and this.
    double least;
  };

  std::vector<Scaling> scalings;
  /// See `Child::summed_rows`.
  std::vector<std::uint32_t> summed_rows;
};

/// What the walkers of one pass share.
struct Commons {
  Commons(const TipData& tip_data, const Shard& of_shard, const PruningArrays& all_arrays,
          const PassOptions& all_options);

  const Layout& layout() const { return kernels.layout; }
  std::size_t matrices_size() const { return arrays.categories * arrays.states * arrays.states; }
  Records records_for(const Region& region) const;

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
  Records of_repeats = records_for(shard.repeats);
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
  Records& records_of(const PlannedNode& node) {
    return node.is_dense ? of_dense_ : commons_.of_repeats;
  }
  Records::Scaling& scaling_of(std::int32_t index) {
    return records_of(nodes_[index]).scalings[nodes_[index].place];
  }
  std::uint32_t& summed_rows_of(std::int32_t index) {
    return records_of(nodes_[index]).summed_rows[nodes_[index].place];
  }
  WideRows& wide_of(std::int32_t child) {
    return child < 0 ? commons_.wide.back() : commons_.wide[child];
  }

  Child child_of(const PlannedNode& node, std::int32_t child, std::size_t rows) const;
  Step step_of(const PlannedNode& node) const;
  void keep_in_range(std::int32_t index, const Step& step, Shifts& shifts);
  double least_partial();
  void repeat_rescalings(std::int32_t index, Out numbers);
  void clear_unless_summed(std::int32_t index);

  Commons& commons_;
  const PlannedNode* const nodes_ = commons_.shard.nodes.data();
  const Memory memory_;
  const Scratch scratch_{commons_.arrays.has_tangents};
  const Out workspace_ = scratch_.take(commons_.kernels.workspace_size);
  const Out unused_adjoints_ =
      scratch_.take_zeros(commons_.is_gradient ? commons_.matrices_size() : 0);
  Records of_dense_;
  std::size_t first_pattern_ = 0;
  std::size_t patterns_ = 0;
  Shifts block_shifts_;
  /// Zero until it is needed.
  double least_partial_ = 0;
};

}  // namespace felsen::kernels
