// Steps for four states, which fill the lanes: one category in 256 bits, or two in 512.
//
// A matrix is held as its four XOR-diagonals, `d[k][j] = P[j ^ k][j]`. A product with it, or with
// its transpose, then needs three shuffles and four multiply-adds, and no sum across lanes.
#if defined(FELSEN_KERNELS_FOUR_STATES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FELSEN_KERNELS_FOUR_STATES_INL_H
#undef FELSEN_KERNELS_FOUR_STATES_INL_H
#else
#define FELSEN_KERNELS_FOUR_STATES_INL_H
#endif

#include <array>

#include "src/kernels/numbers-inl.h"
#include "src/kernels/steps.h"

HWY_BEFORE_NAMESPACE();
namespace felsen::kernels::HWY_NAMESPACE {

#if HWY_MAX_BYTES >= 32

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
  using Vector = typename N::Vector;
  using Four = std::array<N, 4>;
  static constexpr std::size_t kLanes = N::kLanes;
  static constexpr std::size_t kMatrixSize = 16;
  static constexpr std::size_t kSlabMatrixSize = 4 * kLanes;

  /// Entry `k` has, in lane `j`, lane `j ^ k` of `x`.
  static HWY_INLINE Four shuffles(N x) {
    return {x,
            {hn::Reverse2(D(), x.value), hn::Reverse2(D(), x.tangent)},
            {hn::SwapAdjacentBlocks(x.value), hn::SwapAdjacentBlocks(x.tangent)},
            {hn::Reverse4(D(), x.value), hn::Reverse4(D(), x.tangent)}};
  }

  static HWY_INLINE N dot(const Four& a, const Four& b) {
    return (a[0] * b[0]).plus_product(a[1], b[1]).plus_product(a[2], b[2]).plus_product(a[3], b[3]);
  }

  static HWY_INLINE N odd_lanes(N odd, N even) {
    return {hn::OddEven(odd.value, even.value), hn::OddEven(odd.tangent, even.tangent)};
  }

  static HWY_INLINE N odd_pairs(N odd, N even) {
    return {hn::OddEvenBlocks(odd.value, even.value), hn::OddEvenBlocks(odd.tangent, even.tangent)};
  }

  /// Turns rows into diagonals, and back.
  static HWY_INLINE Four exchanged(const Four& x) {
    const Four y = {odd_lanes(x[1], x[0]), odd_lanes(x[0], x[1]), odd_lanes(x[3], x[2]),
                    odd_lanes(x[2], x[3])};
    return {odd_pairs(y[2], y[0]), odd_pairs(y[3], y[1]), odd_pairs(y[0], y[2]),
            odd_pairs(y[1], y[3])};
  }

  /// One row of each of the slab's matrices.
  static HWY_INLINE Vector load_row(const double* row) {
    if constexpr (kLanes == 4) {
      return hn::LoadU(D(), row);
    } else {
      const hn::Half<D> half;
      return hn::Combine(D(), hn::LoadU(half, row + kMatrixSize), hn::LoadU(half, row));
    }
  }

  static HWY_INLINE void store_row(Vector x, double* row) {
    if constexpr (kLanes == 4) {
      hn::StoreU(x, D(), row);
    } else {
      const hn::Half<D> half;
      hn::StoreU(hn::LowerHalf(half, x), half, row);
      hn::StoreU(hn::UpperHalf(half, x), half, row + kMatrixSize);
    }
  }

  static HWY_INLINE Four load_diagonals(In matrices) {
    Four rows;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < 4; ++i) {
      rows[i] = {load_row(matrices.value + 4 * i),
                 N::kIsDual ? load_row(matrices.tangent + 4 * i) : hn::Zero(D())};
    }
    return exchanged(rows);
  }

  static HWY_INLINE void store_diagonals(const Four& diagonals, Out matrices) {
    const Four rows = exchanged(diagonals);
#pragma GCC unroll 4
    for (std::size_t i = 0; i < 4; ++i) {
      store_row(rows[i].value, matrices.value + 4 * i);
      if constexpr (N::kIsDual) store_row(rows[i].tangent, matrices.tangent + 4 * i);
    }
  }

  template <bool kIsTip>
  static HWY_INLINE double forward_slabs(const Layout& layout, const Step& step) {
    const std::uint32_t* left_rows = step.left.rows;
    const std::uint32_t* right_rows = step.right.rows;
    const std::size_t count = step.row_count;
    Vector smallest = hn::Set(D(), 1);
    for (std::size_t slab = 0; slab * kLanes < 4 * layout.categories; ++slab) {
      const Four d = load_diagonals(step.matrices + slab * kSlabMatrixSize);
      const Four transposed = {d[0], shuffles(d[1])[1], shuffles(d[2])[2], shuffles(d[3])[3]};
      const In left = step.left.table.messages + slab * step.left.table.slab_stride;
      const In right = step.right.table.messages + slab * step.right.table.slab_stride;
      const Out own = step.own.messages + slab * step.own.slab_stride;
      for (std::size_t row = 0; row < count; ++row) {
        N partial = N::load(left + left_rows[row] * kLanes);
        if constexpr (!kIsTip) partial = partial * N::load(right + right_rows[row] * kLanes);
        const N message = dot(transposed, shuffles(partial));
        message.store(own + row * kLanes);
        smallest = hn::Min(smallest, message.value);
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
      const Four d = load_diagonals(step.matrices + slab * kSlabMatrixSize);
      Four sums = load_diagonals(step.matrix_adjoints + slab * kSlabMatrixSize);
      const In left = step.left.table.messages + slab * step.left.table.slab_stride;
      const In right = step.right.table.messages + slab * step.right.table.slab_stride;
      const Out left_adjoints = step.left.table.adjoints + slab * step.left.table.slab_stride;
      const Out right_adjoints = step.right.table.adjoints + slab * step.right.table.slab_stride;
      const In own_adjoints = step.own.adjoints + slab * step.own.slab_stride;
      for (std::size_t row = 0; row < count; ++row) {
        const Four adjoint = shuffles(N::load(own_adjoints + row * kLanes));
        const std::size_t i = left_rows[row] * kLanes;
        N partial = N::load(left + i);
        if constexpr (!kIsTip) {
          const std::size_t j = right_rows[row] * kLanes;
          const N other = N::load(right + j);
          const N of_partial = dot(d, adjoint);
          N::load(left_adjoints + i).plus_product(of_partial, other).store(left_adjoints + i);
          N::load(right_adjoints + j).plus_product(of_partial, partial).store(right_adjoints + j);
          partial = partial * other;
        }
#pragma GCC unroll 4
        for (std::size_t k = 0; k < 4; ++k) sums[k] = sums[k].plus_product(adjoint[k], partial);
      }
      store_diagonals(sums, step.matrix_adjoints + slab * kSlabMatrixSize);
    }
  }
};

#endif

}  // namespace felsen::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
