// A step whose scales are kept with its table, for passes that never run in reverse.
#pragma once

#include "src/kernels/scaling.h"
#include "src/kernels/wide_rows.h"

namespace felsen::kernels {

struct Scales {
  /// Wide rows have shifts too.
  bool are_ones() const { return shifts.empty(); }
  /// The power of two by which a number must be multiplied.
  std::int32_t exponent_of(std::size_t row, std::size_t category, std::size_t state) const {
    return wide.exponent_of(row, category, state) -
           (shifts.empty() ? 0 : shifts.of_row(row)[category]);
  }

  Shifts shifts;
  WideRows wide;
};

/// Runs the step, and sets its scales from its children's. A table that `has_signs` is not
/// rescaled.
void run_step(const StepKernels& kernels, const Step& step, const Scales& left, const Scales& right,
              Scales& own, bool has_signs = false);

}  // namespace felsen::kernels
