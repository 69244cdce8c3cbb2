#include "src/kernels/scaled_step.h"

#include <utility>

namespace felsen::kernels {

void run_step(const StepKernels& kernels, const Step& step, const Scales& left, const Scales& right,
              Scales& own, bool has_signs) {
  const Layout& layout = kernels.layout;
  const Scratch scratch(false);
  const double smallest = kernels.forward(layout, step, scratch.take(kernels.workspace_size));
  const bool has_small = smallest < kSafeMessage && !has_signs;
  own.shifts.clear();
  own.wide.mend(layout, step, left.wide, right.wide, has_small);
  own.shifts.add(layout, step.row_count, own.wide.rows());
  if (has_small) {
    std::vector<Rescaling> rescalings;
    rescale(layout, step.own, step.row_count, rescalings);
    own.shifts.add(layout, step.row_count, rescalings);
  }
  for (const auto& [child, rows] :
       {std::pair(&left, step.left.rows), std::pair(&right, step.right.rows)}) {
    if (!rows || child->shifts.empty()) continue;
    own.shifts.start(step.row_count, layout.categories);
    own.shifts.inherit(child->shifts, rows);
  }
}

}  // namespace felsen::kernels
