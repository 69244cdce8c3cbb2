// The slow path of a step, with an exponent for each state.
//
// One scale per row would lose a state that falls far below another, and on branches near zero it
// may still win later. So every table keeps to this rule: a number is exactly zero, or at least
// `kSafeMessage`. A row whose states lie too far apart for that is *wide*. Its table has only the
// mantissas, and its numbers and their adjoints are kept here. The next branch of ordinary length
// makes it narrow again.
#pragma once

#include <cstdint>
#include <vector>

#include "src/kernels/extended.h"
#include "src/kernels/scaling.h"

namespace felsen::kernels {

/// A smaller number may have lost terms or digits.
inline constexpr double kNearUnderflow = 0x1p-960;

/// One if there is none.
double smallest_above_zero(const double* numbers, std::size_t count);

/// The rows and categories of one table that were computed in that way.
class WideRows {
 public:
  WideRows() = default;
  /// A zero has derivatives, whose size drifts from its row's as branches of length zero bring in
  /// more factors. If it `has_derivatives`, a row is wide too once they have drifted far.
  explicit WideRows(bool has_derivatives) : has_derivatives_(has_derivatives) {}

  /// The power of two by which a number in the table must be multiplied.
  std::int32_t exponent_of(std::size_t row, std::size_t category, std::size_t state) const;
  const std::vector<Rescaling>& rows() const { return rows_; }

  /// After a step's kernel: computes those rows again whose children's are wide and, if
  /// `has_small`, those that break the rule or may have underflowed.
  void mend(const Layout& layout, const Step& step, const WideRows& left, const WideRows& right,
            bool has_small);
  /// Writes them again, after the kernel has run again.
  void repeat(const Layout& layout, const Table& own) const;
  /// Before the step's reverse kernel: does its work for those rows, and clears their adjoints.
  void pull_back(const Layout& layout, const Step& step, WideRows& left, WideRows& right);

 private:
  class Input;

  /// Where a wide row's states begin in `numbers_` and `adjoints_`, or -1.
  std::ptrdiff_t start_of(std::size_t row, std::size_t category) const;
  std::int32_t drift_of(std::size_t row, std::size_t category) const;
  void add(const Layout& layout, const Step& step, Rescaling row, const WideRows& left,
           const WideRows& right);
  void write(const Layout& layout, std::size_t place, const Table& own) const;

  bool has_derivatives_ = false;
  std::size_t states_ = 0;
  std::size_t categories_ = 0;
  std::vector<Rescaling> rows_;
  /// For each of those and each state, after the row's shift.
  std::vector<ExtendedDual> numbers_;
  std::vector<ExtendedDual> adjoints_;
  /// By row and category: the place of a wide one in `rows_`, or -1. Empty if there is none.
  std::vector<std::int32_t> place_of_;
  /// Likewise: a bound on the drift of its zeros, in powers of two.
  std::vector<std::int32_t> drifts_;
};

}  // namespace felsen::kernels
