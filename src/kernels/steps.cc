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

template <class N>
StepKernels four_state_kernels(std::size_t categories) {
  return {{4, categories, N::kLanes / 4, N::kLanes},
          FourStates<N>::forward,
          FourStates<N>::backward,
          /*workspace_size=*/0,
          /*smallest_block=*/32};
}

template <class Steps>
StepKernels product_kernels(const Layout& layout) {
  return {layout, Steps::forward, Steps::backward, Steps::workspace_size(layout),
          /*smallest_block=*/128};
}

template <bool kIsDual>
StepKernels choose(std::size_t states, std::size_t categories) {
  using N = Wide<kIsDual>;
#if HWY_MAX_BYTES >= 16
  if (states == 4 && 2 * categories % N::kLanes == 0) {
    return four_state_kernels<TwoVectors<N>>(categories);
  }
#endif
#if HWY_MAX_BYTES >= 32
  if (states == 4) {
    using Half = Number<hn::Full256<double>, kIsDual>;
    return categories % 2 == 0 ? four_state_kernels<TwoVectors<Half>>(categories)
                               : four_state_kernels<OneVector<kIsDual>>(categories);
  }
#endif
  const Layout layout{states, categories, 1, round_up(states, N::kLanes)};
  return states == 20 ? product_kernels<AnyStates<N, 20>>(layout)
                      : product_kernels<AnyStates<N>>(layout);
}

StepKernels choose_kernels(std::size_t states, std::size_t categories, bool has_tangents) {
  return has_tangents ? choose<true>(states, categories) : choose<false>(states, categories);
}

}  // namespace
}  // namespace felsen::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace felsen::kernels {
namespace {

/// Gives the place of each `[row][state]`, and that of each of its copies in a slab.
template <class Visit>
void for_each_in_slab(const Layout& layout, std::size_t rows, const Visit& visit) {
  for (std::size_t category = 0; category < layout.categories_per_slab; ++category) {
    const std::size_t first = layout.offset_of(category, 0);
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t state = 0; state < layout.states; ++state) {
        visit(row * layout.states + state, first + row * layout.row_size + layout.place_of(state));
      }
    }
  }
}

}  // namespace

void lay_out_tips(const Layout& layout, In partials, std::size_t rows, Out table) {
  std::fill_n(table.value + rows * layout.row_size, layout.categories_per_slab * layout.states,
              1.0);
  for_each_in_slab(layout, rows, [&](std::size_t partial, std::size_t number) {
    table.value[number] = partials.value[partial];
    if (table.has_tangent()) table.tangent[number] = partials.tangent[partial];
  });
}

void add_tip_adjoints(const Layout& layout, In table, std::size_t rows, Out partials) {
  for_each_in_slab(layout, rows, [&](std::size_t partial, std::size_t number) {
    add(table + number, 1, partials + partial);
  });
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
