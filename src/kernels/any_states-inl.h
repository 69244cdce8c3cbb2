// Steps for any number of states, as matrix products over a few rows at a time.
#if defined(FELSEN_KERNELS_ANY_STATES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FELSEN_KERNELS_ANY_STATES_INL_H
#undef FELSEN_KERNELS_ANY_STATES_INL_H
#else
#define FELSEN_KERNELS_ANY_STATES_INL_H
#endif

#include <algorithm>

#include "src/kernels/product-inl.h"
#include "src/kernels/steps.h"

HWY_BEFORE_NAMESPACE();
namespace felsen::kernels::HWY_NAMESPACE {

template <class N>
class AnyStates {
 public:
  static std::size_t workspace_size(const Layout& layout) {
    return 2 * (layout.states + kRowsAtOnce) * layout.row_size;
  }

  static double forward(const Layout& layout, const Step& step, Out workspace) {
    const std::size_t states = layout.states;
    const std::size_t width = layout.row_size;
    const Out transposed = workspace;
    const Out partials = workspace + states * width;
    auto smallest = hn::Set(D(), 1);
    for (std::size_t slab = 0; slab < layout.categories; ++slab) {
      // The padding repeats state 0, so it does not disturb the smallest number.
      transpose(step.matrices + slab * states * states, states, states, width, transposed);
      for (std::size_t first = 0; first < step.row_count; first += kRowsAtOnce) {
        const std::size_t count = std::min(kRowsAtOnce, step.row_count - first);
        const Out own = step.own.messages + (slab * step.own.slab_stride + first * width);
        gather_partials(step, {slab, first, count, width}, partials);
        if (first == 0 && slab + 1 < layout.categories)
          prefetch(step.matrices + (slab + 1) * states * states, states * states);
        multiply<N>({partials, width, 1, transposed, own, count, states, width});
        for (std::size_t i = 0; i < count * width; i += N::kLanes) {
          smallest = hn::Min(smallest, N::load(own + i).value);
        }
      }
    }
    return hn::GetLane(hn::MinOfLanes(D(), smallest));
  }

  static void backward(const Layout& layout, const Step& step, Out workspace) {
    const std::size_t states = layout.states;
    const std::size_t width = layout.row_size;
    const Out matrix = workspace;
    const Out sums = matrix + states * width;
    const Out partials = sums + states * width;
    const Out of_partials = partials + kRowsAtOnce * width;
    for (std::size_t slab = 0; slab < layout.categories; ++slab) {
      if (step.right.rows) pad_rows(step.matrices + slab * states * states, states, width, matrix);
      for (std::size_t first = 0; first < step.row_count; first += kRowsAtOnce) {
        const Rows rows{slab, first, std::min(kRowsAtOnce, step.row_count - first), width};
        const In adjoints = step.own.adjoints + (slab * step.own.slab_stride + first * width);
        gather_partials(step, rows, partials);
        if (first == 0) prefetch(step.matrix_adjoints + slab * states * states, states * states);
        multiply<N>({adjoints, 1, width, partials, sums, states, rows.count, width, first > 0});
        if (!step.right.rows) continue;
        multiply<N>({adjoints, width, 1, matrix, of_partials, rows.count, states, width});
        scatter_adjoints(step, rows, of_partials);
      }
      for (std::size_t i = 0; i < states; ++i) {
        add(sums + i * width, states, step.matrix_adjoints + (slab * states + i) * states);
      }
    }
  }

 private:
  using D = typename N::Tag;
  static constexpr std::size_t kRowsAtOnce = 32;

  struct Rows {
    std::size_t slab;
    std::size_t first;
    std::size_t count;
    std::size_t width;

    /// Where a child's numbers for one of these rows begin.
    HWY_INLINE std::size_t in(const Child& child, std::size_t row) const {
      return slab * child.table.slab_stride + child.rows[first + row] * width;
    }
  };

  /// A matrix arrives while the product before it is computed.
  static HWY_INLINE void prefetch(In numbers, std::size_t count) {
    for (std::size_t i = 0; i < count; i += 8) {
      __builtin_prefetch(numbers.value + i, 0, 2);
      if constexpr (N::kIsDual) __builtin_prefetch(numbers.tangent + i, 0, 2);
    }
  }

  static HWY_INLINE void gather_partials(const Step& step, const Rows rows, Out partials) {
    for (std::size_t row = 0; row < rows.count; ++row, partials = partials + rows.width) {
      const In left = step.left.table.messages + rows.in(step.left, row);
      if (!step.right.rows) {
        for (std::size_t i = 0; i < rows.width; i += N::kLanes) {
          N::load(left + i).store(partials + i);
        }
        continue;
      }
      const In right = step.right.table.messages + rows.in(step.right, row);
      for (std::size_t i = 0; i < rows.width; i += N::kLanes) {
        (N::load(left + i) * N::load(right + i)).store(partials + i);
      }
    }
  }

  static HWY_INLINE void scatter_adjoints(const Step& step, const Rows rows, In of_partials) {
    const Table left = step.left.table;
    const Table right = step.right.table;
    for (std::size_t row = 0; row < rows.count; ++row, of_partials = of_partials + rows.width) {
      std::size_t l = rows.in(step.left, row);
      std::size_t r = rows.in(step.right, row);
      for (std::size_t i = 0; i < rows.width; i += N::kLanes, l += N::kLanes, r += N::kLanes) {
        const N u = N::load(of_partials + i);
        N::load(left.adjoints + l)
            .plus_product(u, N::load(right.messages + r))
            .store(left.adjoints + l);
        N::load(right.adjoints + r)
            .plus_product(u, N::load(left.messages + l))
            .store(right.adjoints + r);
      }
    }
  }
};

}  // namespace felsen::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
