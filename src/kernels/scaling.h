// Keeping messages from underflow, by powers of two, per row and category, and only when needed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "src/kernels/steps.h"

namespace felsen::kernels {

/// A table whose smallest number is above this can be multiplied with another, and then with a
/// transition matrix, far from underflow.
inline constexpr double kSafeMessage = 0x1p-400;

/// The states of one row and category were multiplied by two to the power `shift`.
struct Rescaling {
  /// Where they begin in their table.
  std::size_t offset;
  std::uint32_t row;
  std::uint32_t category;
  std::int32_t shift;
};

/// Scales up the rows of a table that have become small, and appends what it did.
void rescale(const Layout& layout, const Table& table, std::size_t row_count,
             std::vector<Rescaling>& done);

/// Applies one of those to a table's messages or to its adjoints.
void apply(const Rescaling& rescaling, const Layout& layout, Out numbers);

/// The total shift of each row and category of a table. Empty means all zero.
class Shifts {
 public:
  bool empty() const { return totals_.empty(); }
  void clear() { totals_.clear(); }
  /// One per category.
  const std::int32_t* of_row(std::size_t row) const { return totals_.data() + row * stride_; }

  /// Makes them zeros, if they are empty.
  void start(std::size_t row_count, std::size_t categories);
  /// Adds a child's, whose row for each of these is in `rows`.
  void inherit(const Shifts& child, const std::uint32_t* rows);
  /// Adds those of one step.
  void add(const Layout& layout, std::size_t row_count, std::span<const Rescaling> rescalings);

 private:
  std::size_t stride_ = 0;
  std::vector<std::int32_t> totals_;
};

}  // namespace felsen::kernels
