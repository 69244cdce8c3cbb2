// Messages that are kept from call to call, for trees that change a little at a time.
#pragma once

#include <hwy/aligned_allocator.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "src/kernels/class_table.h"
#include "src/kernels/scaled_step.h"
#include "src/kernels/schedule.h"
#include "src/kernels/steps.h"

namespace felsen::kernels {

/// For each pattern, category and state: the probability of the tips on one side of a point in the
/// tree. Patterns that agree on those tips share a row.
class Message {
 public:
  /// Takes over which patterns share rows, so that the same inputs need no new plan.
  void adopt_plans(const Message& other);

  /// These need a message that has been computed.
  Table table(const Layout& layout) const { return stages_.back().table(layout); }
  std::span<const std::uint32_t> row_of_pattern() const { return stages_.back().classes->rows; }
  std::size_t row_count() const { return stages_.back().classes->count; }
  const Scales& scales() const { return stages_.back().scales; }

 private:
  friend class MessageMaker;

  struct Classes {
    std::vector<std::uint32_t> rows;
    std::size_t count = 0;
  };

  /// How a table comes from two others.
  struct Plan {
    std::shared_ptr<const Classes> of_left;
    std::shared_ptr<const Classes> of_right;
    /// Both are empty above a nearly dense input, where the inputs' own lists serve.
    std::vector<std::uint32_t> left_rows;
    std::vector<std::uint32_t> right_rows;
  };

  /// One table. A message has one for each input after its first, or for its only one.
  struct Stage {
    Table table(const Layout& layout) const;
    void make_room(const Layout& layout);

    std::shared_ptr<const Classes> classes;
    std::shared_ptr<const Plan> plan;
    hwy::AlignedFreeUniquePtr<double[]> numbers;
    std::size_t capacity = 0;
    Scales scales;
  };

  std::vector<Stage> stages_;
};

/// Computes messages for one set of patterns. Matrices are `[category][from][to]`.
class MessageMaker {
 public:
  /// `tips` must outlive this.
  MessageMaker(const TipData& tips, std::size_t categories);

  const StepKernels& kernels() const { return kernels_; }
  const double* identities() const { return identities_.data(); }
  /// The numbers from 0, as many as a message may have rows.
  const std::uint32_t* each_row() const { return each_row_.data(); }

  /// The matrices times a taxon's partials, which are all ones for `kNoTaxon`.
  void from_tip(std::int32_t taxon, const double* matrices, Message& message);
  /// The matrices times the product of one or more other messages.
  void from_product(std::span<const Message* const> inputs, const double* matrices,
                    Message& message);

 private:
  using Stage = Message::Stage;

  void plan(const Stage& left, const Stage& right, Stage& stage);
  void join(const Stage& left, const Stage* right, const double* matrices, Stage& stage);

  const TipData& tips_;
  const StepKernels kernels_;
  const std::size_t patterns_;
  std::vector<double> tip_partials_;
  std::vector<double> identities_;
  std::vector<std::uint32_t> each_row_;
  std::shared_ptr<const Message::Classes> dense_;
  ClassTable class_table_;
};

}  // namespace felsen::kernels
