#include "src/kernels/steps.h"

#include "src/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "src/kernels/steps.cc"
#include <hwy/foreach_target.h>

#include "src/kernels/any_states-inl.h"
#include "src/kernels/four_states-inl.h"

HWY_BEFORE_NAMESPACE();
namespace felsen::kernels::HWY_NAMESPACE {
namespace {

#if HWY_MAX_BYTES >= 32
template <class N>
StepKernels four_state_kernels(std::size_t categories) {
  return {{4, categories, N::kLanes / 4, N::kLanes},
          FourStates<N>::forward,
          FourStates<N>::backward,
          /*workspace_size=*/0,
          /*smallest_block=*/32};
}
#endif

template <bool kIsDual>
StepKernels choose(std::size_t states, std::size_t categories) {
  using N = Wide<kIsDual>;
#if HWY_MAX_BYTES >= 32
  if (states == 4) {
    if (4 * categories % N::kLanes == 0) return four_state_kernels<N>(categories);
    return four_state_kernels<Number<hn::CappedTag<double, 4>, kIsDual>>(categories);
  }
#endif
  const Layout layout{states, categories, 1, round_up(states, N::kLanes)};
  return {layout, AnyStates<N>::forward, AnyStates<N>::backward,
          AnyStates<N>::workspace_size(layout), /*smallest_block=*/128};
}

StepKernels choose_kernels(std::size_t states, std::size_t categories, bool has_tangents) {
  return has_tangents ? choose<true>(states, categories) : choose<false>(states, categories);
}

}  // namespace
}  // namespace felsen::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace felsen::kernels {

void lay_out_tips(const Layout& layout, In partials, std::size_t rows, Out table) {
  const std::size_t states = layout.states;
  for (std::size_t row = 0; row < rows; ++row, table = table + layout.row_size) {
    for (std::size_t category = 0; category < layout.categories_per_slab; ++category) {
      copy(partials + row * states, states, table + category * states);
    }
  }
  std::fill_n(table.value, layout.categories_per_slab * states, 1.0);
}

void add_tip_adjoints(const Layout& layout, In table, std::size_t rows, Out partials) {
  const std::size_t states = layout.states;
  for (std::size_t row = 0; row < rows; ++row, table = table + layout.row_size) {
    for (std::size_t category = 0; category < layout.categories_per_slab; ++category) {
      add(table + category * states, states, partials + row * states);
    }
  }
}

void write_identities(const Layout& layout, double* matrices) {
  for (std::size_t row = 0; row < layout.categories * layout.states; ++row) {
    matrices[row * layout.states + row % layout.states] = 1;
  }
}

void write_root_matrices(const Layout& layout, In root, Out matrices) {
  const std::size_t states = layout.states;
  for (std::size_t row = 0; row < layout.categories * states; ++row) {
    copy(root + row / states * states, states, matrices + row * states);
  }
}

HWY_EXPORT(choose_kernels);

StepKernels step_kernels(std::size_t states, std::size_t categories, bool has_tangents) {
  simd_target();
  return HWY_DYNAMIC_DISPATCH(choose_kernels)(states, categories, has_tangents);
}

}  // namespace felsen::kernels
#endif
