// The slow path of a step, with an exponent for each state.
//
// One scale per row would lose a state that falls far below another, and on branches near zero it
// may still win later. So every table keeps to this rule: a number is exactly zero, or at least
// `kSafeMessage`. A row whose states lie too far apart for that is *wide*, and keeps their
// exponents here. The next branch of ordinary length makes it narrow again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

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
  /// more factors. If it `follows_zeros`, one that has drifted far gets an exponent too.
  explicit WideRows(bool follows_zeros) : follows_zeros_(follows_zeros) {}

  /// Whether some row is still wide.
  bool any() const { return !place_of_.empty(); }
  /// What else each state must be multiplied by, as powers of two. Null unless the row is wide.
  const std::int32_t* exponents_of(std::size_t row, std::size_t category) const;
  const std::vector<Rescaling>& rows() const { return rows_; }

  /// After a step's kernel: computes those rows again whose children's are wide and, if
  /// `has_small`, those that break the rule or may have underflowed.
  void mend(const Layout& layout, const Step& step, const WideRows& left, const WideRows& right,
            bool has_small);
  /// The same rows again, after the kernel has run again.
  void repeat(const Layout& layout, const Step& step) const;
  /// Before the step's reverse kernel: does its work for those rows, and clears their adjoints.
  void pull_back(const Layout& layout, const Step& step) const;

 private:
  void clear();
  void add(const Layout& layout, const Step& step, Rescaling row, const std::int32_t* left,
           const std::int32_t* right);

  std::int32_t drift_of(std::size_t row, std::size_t category) const;

  bool follows_zeros_ = false;
  std::size_t states_ = 0;
  std::size_t categories_ = 0;
  std::vector<Rescaling> rows_;
  /// For each of those and each state: the exponent of the children's product, and its own.
  std::vector<std::int32_t> of_inputs_;
  std::vector<std::int32_t> exponents_;
  /// By row and category: the place of a wide one in those lists, or -1.
  std::vector<std::int32_t> place_of_;
  /// Likewise: a bound on the drift of its zeros, in powers of two. Empty means none.
  std::vector<std::int32_t> drifts_;
};

}  // namespace felsen::kernels
