// Steps for four states, which with a few categories fill the lanes.
//
// A matrix is held as its four XOR-diagonals, `d[k][j] = P[j ^ k][j]`. A product with it, or with
// its transpose, then needs four multiply-adds of shuffled states, and no sum across lanes.
#if defined(FELSEN_KERNELS_FOUR_STATES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FELSEN_KERNELS_FOUR_STATES_INL_H
#undef FELSEN_KERNELS_FOUR_STATES_INL_H
#else
#define FELSEN_KERNELS_FOUR_STATES_INL_H
#endif

#include <algorithm>
#include <array>
#include <atomic>

#include "src/kernels/quad-inl.h"
#include "src/kernels/steps.h"

HWY_BEFORE_NAMESPACE();
namespace felsen::kernels::HWY_NAMESPACE {

/// `N` is one of the kinds of quad-inl.h. Its variables are not constant, or GCC keeps them in
/// memory.
template <class N>
class FourStates {
 public:
  static double forward(const Layout& layout, const Step& step, Out /*workspace*/) {
    return step.right.rows ? forward_slabs<false>(layout, step) : forward_slabs<true>(layout, step);
  }

  static void backward(const Layout& layout, const Step& step, Out /*workspace*/) {
    step.right.rows ? backward_slabs<false>(layout, step) : backward_slabs<true>(layout, step);
  }

 private:
  using D = typename N::Tag;
  using Four = std::array<N, 4>;
  static constexpr std::size_t kLanes = N::kLanes;
  static constexpr std::size_t kSlabMatrixSize = 4 * kLanes;
  /// New adjoints are cleared this far ahead: eight kilobytes.
  static constexpr std::size_t kRowsAtOnce = 1024 / kLanes;
  static constexpr bool kHasFewRegisters = HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_SSE4;

  static HWY_INLINE N dot(const Four& a, const Four& b) {
    return (a[0] * b[0]).plus_product(a[1], b[1]).plus_product(a[2], b[2]).plus_product(a[3], b[3]);
  }

  /// Turns rows into diagonals, and back.
  static HWY_INLINE Four exchanged(const Four& x) {
    Four y = {x[0].with_odd(x[1]), x[1].with_odd(x[0]), x[2].with_odd(x[3]), x[3].with_odd(x[2])};
    return {y[0].with_high(y[2]), y[1].with_high(y[3]), y[2].with_high(y[0]), y[3].with_high(y[1])};
  }

  static HWY_INLINE Four load_diagonals(In matrices) {
    return exchanged({N::load_rows(matrices), N::load_rows(matrices + 4),
                      N::load_rows(matrices + 8), N::load_rows(matrices + 12)});
  }

  static HWY_INLINE void store_diagonals(const Four& diagonals, Out matrices) {
    Four rows = exchanged(diagonals);
#pragma GCC unroll 4
    for (std::size_t i = 0; i < 4; ++i) rows[i].store_rows(matrices + 4 * i);
  }

  template <bool kIsTip>
  static HWY_INLINE double forward_slabs(const Layout& layout, const Step& step) {
    const std::uint32_t* left_rows = step.left.rows;
    const std::uint32_t* right_rows = step.right.rows;
    const std::size_t count = step.row_count;
    auto smallest = hn::Set(D(), 1);
    for (std::size_t slab = 0; slab * kLanes < 4 * layout.categories; ++slab) {
      Four d = load_diagonals(step.matrices + slab * kSlabMatrixSize);
      Four transposed = {d[0], d[1].shuffles()[1], d[2].shuffles()[2], d[3].shuffles()[3]};
      const In left = step.left.table.messages + slab * step.left.table.slab_stride;
      const In right = step.right.table.messages + slab * step.right.table.slab_stride;
      const Out own = step.own.messages + slab * step.own.slab_stride;
      for (std::size_t row = 0; row < count; ++row) {
        N partial = N::load(left + left_rows[row] * kLanes);
        if constexpr (!kIsTip) partial = partial * N::load(right + right_rows[row] * kLanes);
        N message = dot(transposed, partial.shuffles());
        message.store(own + row * kLanes);
        smallest = hn::Min(smallest, message.smaller());
      }
    }
    return hn::GetLane(hn::MinOfLanes(D(), smallest));
  }

  template <bool kIsTip>
  static HWY_INLINE void backward_slabs(const Layout& layout, const Step& step) {
    const std::uint32_t* left_rows = step.left.rows;
    const std::uint32_t* right_rows = step.right.rows;
    const std::size_t count = step.row_count;
    for (std::size_t slab = 0; slab * kLanes < 4 * layout.categories; ++slab) {
      Four d = load_diagonals(step.matrices + slab * kSlabMatrixSize);
      Four sums = load_diagonals(step.matrix_adjoints + slab * kSlabMatrixSize);
      const In left = step.left.table.messages + slab * step.left.table.slab_stride;
      const In right = step.right.table.messages + slab * step.right.table.slab_stride;
      const Out left_adjoints = step.left.table.adjoints + slab * step.left.table.slab_stride;
      const Out right_adjoints = step.right.table.adjoints + slab * step.right.table.slab_stride;
      const In own_adjoints = step.own.adjoints + slab * step.own.slab_stride;
      const In upcoming = step.upcoming + slab * step.own.slab_stride;
      for (std::size_t row = 0; row < count;) {
        const std::size_t end = kIsTip ? count : std::min(row + kRowsAtOnce, count);
        if constexpr (!kIsTip) {
          clear_inline<N>(left_adjoints, step.left.reach_of(row) * kLanes,
                          step.left.reach_of(end) * kLanes);
          clear_inline<N>(right_adjoints, step.right.reach_of(row) * kLanes,
                          step.right.reach_of(end) * kLanes);
        }
        for (; row < end; ++row) {
          prefetch<N::kIsDual>(upcoming + row * kLanes, kLanes);
          Four adjoint = N::load(own_adjoints + row * kLanes).shuffles();
          const std::size_t i = left_rows[row] * kLanes;
          const std::size_t j = kIsTip ? 0 : right_rows[row] * kLanes;
          N partial = N::load(left + i);
          if constexpr (!kIsTip) partial = partial * N::load(right + j);
#pragma GCC unroll 4
          for (std::size_t k = 0; k < 4; ++k) sums[k] = sums[k].plus_product(adjoint[k], partial);
          if constexpr (kIsTip) continue;

          // With sixteen registers, holding the children's rows would push the sums into memory.
          if constexpr (kHasFewRegisters) std::atomic_signal_fence(std::memory_order_seq_cst);
          N of_partial = dot(d, adjoint);
          const auto pass_down = [&](Out adjoints, In other) __attribute__((always_inline)) {
            N::load(adjoints).plus_product(of_partial, N::load(other)).store(adjoints);
          };
          pass_down(left_adjoints + i, right + j);
          pass_down(right_adjoints + j, left + i);
        }
      }
      store_diagonals(sums, step.matrix_adjoints + slab * kSlabMatrixSize);
    }
  }
};

}  // namespace felsen::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
