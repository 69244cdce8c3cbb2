// Products of small matrices, tiled for the registers.
#if defined(FELSEN_KERNELS_PRODUCT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FELSEN_KERNELS_PRODUCT_INL_H
#undef FELSEN_KERNELS_PRODUCT_INL_H
#else
#define FELSEN_KERNELS_PRODUCT_INL_H
#endif

#include <array>

#include "src/kernels/numbers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace felsen::kernels::HWY_NAMESPACE {

/// `c = a * b`, or `c += a * b`. The rows of `b` and `c` are `width` numbers, which is a whole
/// number of vectors. `a` is read one number at a time, so it may have any strides.
struct Product {
  In a;
  std::size_t a_row_stride;
  std::size_t a_column_stride;
  In b;
  Out c;
  std::size_t rows;
  std::size_t depth;
  std::size_t width;
  bool accumulates = false;
};

template <class N, std::size_t kRows, std::size_t kVectors>
HWY_INLINE void multiply_tile(const Product& p, std::size_t row, std::size_t column) {
  const Out c = p.c + (row * p.width + column);
  std::array<N, kRows * kVectors> sums;
#pragma GCC unroll 16
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const Out entry = c + (i / kVectors * p.width + i % kVectors * N::kLanes);
    sums[i] = p.accumulates ? N::load(entry) : N::constant(0);
  }
  In a = p.a + row * p.a_row_stride;
  In b = p.b + column;
  for (std::size_t k = 0; k < p.depth; ++k, a = a + p.a_column_stride, b = b + p.width) {
#pragma GCC unroll 16
    for (std::size_t i = 0; i < sums.size(); ++i) {
      sums[i] = sums[i].plus_product(N::broadcast(a + i / kVectors * p.a_row_stride),
                                     N::load(b + i % kVectors * N::kLanes));
    }
  }
#pragma GCC unroll 16
  for (std::size_t i = 0; i < sums.size(); ++i) {
    sums[i].store(c + (i / kVectors * p.width + i % kVectors * N::kLanes));
  }
}

/// AVX-512 has 32 registers, and the others at least 16.
inline constexpr std::size_t kWidestTile = HWY_MAX_BYTES >= 64 ? 4 : 3;
inline constexpr std::size_t kTallestTile = 4;

/// Computes the columns from `column` on, in tiles of at most `kVectors`. This is for sizes that
/// the compiler knows.
template <class N, std::size_t kVectors = kWidestTile>
HWY_INLINE void multiply_inline(const Product& p, std::size_t column = 0) {
  constexpr std::size_t kRows = N::kIsDual ? kTallestTile / 2 : kTallestTile;
  for (; column + kVectors * N::kLanes <= p.width; column += kVectors * N::kLanes) {
    std::size_t row = 0;
    for (; row + kRows <= p.rows; row += kRows) multiply_tile<N, kRows, kVectors>(p, row, column);
    for (; row < p.rows; ++row) multiply_tile<N, 1, kVectors>(p, row, column);
  }
  if constexpr (kVectors > 1) multiply_inline<N, kVectors - 1>(p, column);
}

template <class N>
HWY_NOINLINE void multiply(const Product& product) {
  const Product p = product;  // A local copy cannot be changed by the stores.
  multiply_inline<N>(p);
}

/// Copies a square matrix into rows of `width` numbers, which are filled up with zeros.
HWY_INLINE void pad_rows(In matrix, std::size_t size, std::size_t width, Out padded) {
  for (std::size_t i = 0; i < size; ++i) {
    copy(matrix + i * size, size, padded + i * width);
    clear(padded + (i * width + size), width - size);
  }
}

/// Transposes a square matrix into rows of `width` numbers, filled up with their first one. It
/// reads two rows at a time in their order, since a large matrix comes from far down the caches.
HWY_INLINE void transpose_plane(const double* HWY_RESTRICT from, std::size_t size,
                                std::size_t stride, std::size_t width, double* HWY_RESTRICT to) {
  std::size_t j = 0;
#if HWY_MAX_BYTES >= 16
  const hn::Full128<double> d;
  for (; j + 2 <= size; j += 2) {
    const double* upper = from + j * stride;
    std::size_t i = 0;
    for (; i + 2 <= size; i += 2) {
      const auto a = hn::LoadU(d, upper + i);
      const auto b = hn::LoadU(d, upper + stride + i);
      hn::StoreU(hn::InterleaveLower(d, a, b), d, to + i * width + j);
      hn::StoreU(hn::InterleaveUpper(d, a, b), d, to + (i + 1) * width + j);
    }
    if (i == size) continue;
    to[i * width + j] = upper[i];
    to[i * width + j + 1] = upper[stride + i];
  }
#endif
  for (; j < width; ++j) {
    const double* row = j < size ? from + j * stride : from;
    for (std::size_t i = 0; i < size; ++i) to[i * width + j] = row[i];
  }
}

HWY_INLINE void transpose(In from, std::size_t size, std::size_t stride, std::size_t width,
                          Out to) {
  transpose_plane(from.value, size, stride, width, to.value);
  if (to.has_tangent()) transpose_plane(from.tangent, size, stride, width, to.tangent);
}

}  // namespace felsen::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
