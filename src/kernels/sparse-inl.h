// Products with a square matrix that has few entries, as the rates of codons have.
#if defined(FELSEN_KERNELS_SPARSE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FELSEN_KERNELS_SPARSE_INL_H
#undef FELSEN_KERNELS_SPARSE_INL_H
#else
#define FELSEN_KERNELS_SPARSE_INL_H
#endif

#include <array>

#include "src/kernels/exponential.h"
#include "src/kernels/numbers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace felsen::kernels::HWY_NAMESPACE {

/// All matrices have rows of `width` numbers, which is a whole number of vectors.
template <class N>
struct Sparse {
  const Entries& entries;
  std::size_t width;

  /// `c = a * b`.
  void product(In a, In b, Out c) const {
    for (std::size_t i = 0; i < entries.of_row.size(); ++i) {
      combine_rows<false>(entries.of_row[i], a + i * width, 1, b, c + i * width);
    }
  }

  /// Adds the transpose of `a` times `b` to `c`.
  void add_transposed_product(In a, In b, Out c) const {
    for (std::size_t j = 0; j < entries.of_column.size(); ++j) {
      combine_rows<true>(entries.of_column[j], a + j, width, b, c + j * width);
    }
  }

  /// Adds to the entries of `c` those of `a[k]` times the transpose of `b[k]`, for each `k`.
  void add_sampled_products(std::span<const Out> a, std::span<const Out> b, Out c) const {
    for (std::size_t i = 0; i < entries.of_row.size(); ++i)
      sample_row(i, entries.of_row[i], a, b, c);
  }

 private:
  template <bool kAccumulates, std::size_t kVectors = N::kIsDual ? 4 : 8>
  HWY_INLINE void combine_rows(std::span<const std::size_t> rows, In factors, std::size_t stride,
                               In b, Out c, std::size_t at = 0) const {
    for (; at + kVectors * N::kLanes <= width; at += kVectors * N::kLanes) {
      std::array<N, kVectors> sums;
#pragma GCC unroll 8
      for (std::size_t v = 0; v < kVectors; ++v) {
        sums[v] = kAccumulates ? N::load(c + (at + v * N::kLanes)) : N::constant(0);
      }
      for (const std::size_t j : rows) {
        const N factor = N::broadcast(factors + j * stride);
        const In row = b + (j * width + at);
#pragma GCC unroll 8
        for (std::size_t v = 0; v < kVectors; ++v)
          sums[v] = sums[v].plus_product(factor, N::load(row + v * N::kLanes));
      }
#pragma GCC unroll 8
      for (std::size_t v = 0; v < kVectors; ++v) sums[v].store(c + (at + v * N::kLanes));
    }
    if constexpr (kVectors > 1)
      combine_rows<kAccumulates, kVectors / 2>(rows, factors, stride, b, c, at);
  }

  template <std::size_t kColumns = 5>
  HWY_INLINE void sample_row(std::size_t i, std::span<const std::size_t> columns,
                             std::span<const Out> a, std::span<const Out> b, Out c) const {
    for (; columns.size() >= kColumns; columns = columns.subspan(kColumns)) {
      std::array<N, kColumns> sums;
      sums.fill(N::constant(0));
      for (std::size_t k = 0; k < a.size(); ++k) {
        for (std::size_t at = 0; at < width; at += N::kLanes) {
          const N own = N::load(a[k] + (i * width + at));
#pragma GCC unroll 8
          for (std::size_t j = 0; j < kColumns; ++j) {
            sums[j] = sums[j].plus_product(own, N::load(b[k] + (columns[j] * width + at)));
          }
        }
      }
#pragma GCC unroll 8
      for (std::size_t j = 0; j < kColumns; ++j) sums[j].add_sum_to(c + (i * width + columns[j]));
    }
    if constexpr (kColumns > 1) sample_row<kColumns - 1>(i, columns, a, b, c);
  }
};

}  // namespace felsen::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
