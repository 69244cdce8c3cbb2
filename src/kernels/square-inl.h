// Square matrices whose rows are padded to whole vectors.
#if defined(FELSEN_KERNELS_SQUARE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FELSEN_KERNELS_SQUARE_INL_H
#undef FELSEN_KERNELS_SQUARE_INL_H
#else
#define FELSEN_KERNELS_SQUARE_INL_H
#endif

#include "src/kernels/product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace felsen::kernels::HWY_NAMESPACE {

template <bool kIsDual>
struct Squares {
  using N = Wide<kIsDual>;
  using One = Scalar<kIsDual>;

  const std::size_t states;
  const std::size_t width = round_up(states, N::kLanes);
  /// The numbers of one padded matrix.
  const std::size_t area = states * width;

  void product(In a, In b, Out c) const { multiply<N>({a, width, 1, b, c, states, states, width}); }

  /// Adds to the adjoints of `a` and `b`, from that of their product. `spare` is overwritten.
  void product_adjoints(In a, In b, In of_c, Out of_a, Out of_b, Out spare) const {
    transpose(b, states, width, width, spare);
    multiply<N>({of_c, width, 1, spare, of_a, states, states, width, true});
    multiply<N>({a, 1, width, of_c, of_b, states, states, width, true});
  }

  /// Copies a matrix times a constant, from rows of one length to rows of another. Padding that it
  /// adds is zero.
  void scaled_copy(In from, std::size_t from_width, double factor, Out to,
                   std::size_t to_width) const {
    const N all = N::constant(factor);
    for (std::size_t i = 0; i < states; ++i, from = from + from_width, to = to + to_width) {
      if (to_width > from_width) N::constant(0).store(to + (to_width - N::kLanes));
      if (states < N::kLanes || from.value == to.value) {
        for (std::size_t j = 0; j < states; ++j)
          (One::load(from + j) * One::constant(factor)).store(to + j);
        continue;
      }
      // The last vector overlaps the one before it.
      for (std::size_t j = 0; j + N::kLanes < states; j += N::kLanes)
        (N::load(from + j) * all).store(to + j);
      (N::load(from + (states - N::kLanes)) * all).store(to + (states - N::kLanes));
    }
  }

  HWY_INLINE One row_sum(In row) const {
    One sum = One::constant(0);
    for (std::size_t j = 0; j < states; ++j) sum = sum + One::load(row + j);
    return sum;
  }

  /// Squares a stochastic matrix. Rounding in the row sums would double each time, so it is
  /// removed.
  void square(In matrix, Out squared) const {
    product(matrix, matrix, squared);
    for (Out row = squared; row.value < squared.value + area; row = row + width) {
      const One inverse = One::constant(1) / row_sum(row);
      for (std::size_t j = 0; j < states; ++j) (One::load(row + j) * inverse).store(row + j);
    }
  }

  /// The reverse of `square`. A constant in a row of the adjoint has no effect, since the row's sum
  /// is fixed, but it would double each time too.
  void square_adjoint(In matrix, Out of_square, Out of_matrix, Out spare) const {
    for (Out row = of_square; row.value < of_square.value + area; row = row + width) {
      const One own = One::load(row + (row.value - of_square.value) / width);
      for (std::size_t j = 0; j < states; ++j) (One::load(row + j) - own).store(row + j);
    }
    clear(of_matrix, area);
    product_adjoints(matrix, matrix, of_square, of_matrix, of_matrix, spare);
  }
};

}  // namespace felsen::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
