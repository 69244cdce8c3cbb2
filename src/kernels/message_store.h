// Every node's messages, kept from call to call, for trees that change a little at a time.
//
// Each node has two slots: the accepted one, and one for a proposal. A node's classes depend only
// on which tips are below it, so they are found again only where that set has changed.
#pragma once

#include <hwy/aligned_allocator.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "src/kernels/class_table.h"
#include "src/kernels/scaling.h"
#include "src/kernels/schedule.h"

namespace felsen::kernels {

class MessageStore {
 public:
  /// `tips` must outlive this.
  MessageStore(const TipData& tips, std::size_t categories, std::size_t nodes);

  /// Each computes one node's messages, which its children must have already.
  /// `matrices` is `[category][from][to]`.
  void update_tip(int node, std::size_t taxon, const double* matrices);
  void update(int node, std::span<const int> children, const double* matrices);
  /// The same for the root, whose log-likelihood it returns. `root` is `[category][state]`, and the
  /// others have a number for each pattern.
  double finish(int node, std::span<const int> children, std::span<const double> root,
                std::span<const double> invariant, std::span<const double> weights);

  void accept();
  void reject();

 private:
  /// Each pattern's row of a table. A tip's are its codes.
  struct Classes {
    std::span<const std::uint16_t> codes;
    std::vector<std::uint32_t> rows;
    std::size_t count = 0;
  };

  /// How a table comes from two others.
  struct Plan {
    std::shared_ptr<const Classes> of_left;
    std::shared_ptr<const Classes> of_right;
    /// The root's last table has a row for each pattern.
    bool is_root = false;
    std::vector<std::uint32_t> left_rows;
    std::vector<std::uint32_t> right_rows;
  };

  /// One table. A node has one for each child after its first, or for its only one.
  struct Stage {
    std::shared_ptr<const Classes> classes;
    std::shared_ptr<const Plan> plan;
    hwy::AlignedFreeUniquePtr<double[]> messages;
    std::size_t capacity = 0;
    Shifts shifts;
  };

  struct Node {
    std::array<std::vector<Stage>, 2> slots;
    std::uint8_t current = 0;
    bool is_proposed = false;
  };

  std::vector<Stage>& proposed_stages(int node, std::size_t count);
  const Stage& top_of(int node) const { return nodes_[node].slots[nodes_[node].current].back(); }
  Table table_of(const Stage& stage) const;
  void make_room(Stage& stage) const;
  void plan(Stage& stage, const Stage& left, const Stage& right, bool is_root);

  struct Join {
    Stage& own;
    const Stage& left;
    /// Null for an only child.
    const Stage* right;
  };
  /// Computes all of a node's stages but the last, and plans that.
  Join prepare(int node, std::span<const int> children, bool is_root);
  void run(const Join& join, std::size_t first, std::size_t count, const Table& table,
           const double* matrices);
  void run_whole(const Join& join, const double* matrices);
  void forward(const Step& step, Shifts& shifts);

  const TipData& tips_;
  const StepKernels kernels_;
  const std::size_t patterns_;
  std::vector<double> tip_partials_;
  std::vector<double> identity_;
  std::vector<Node> nodes_;
  std::vector<int> proposed_;
  ClassTable class_table_;
  std::vector<Rescaling> rescalings_;
};

}  // namespace felsen::kernels
