// The loops over long rows in which pruning spends its time, with wide vectors where there are any.
#pragma once

#include <cstdint>

namespace felsen::ad {

struct LongRows {
  const double* first;
  std::int64_t count;
  std::int64_t length;
};

/// Whether a general matrix product would spend its time packing.
inline bool is_thin(std::int64_t rows, std::int64_t other_rows, std::int64_t length) {
  return rows <= 8 && other_rows <= 8 && length >= 16;
}

/// Writes the sum of the rows, each times its weight. The weights are `stride` apart.
void combine_rows(const double* weights, std::int64_t stride, LongRows rows, double* sum);

/// Writes the inner product of `x` with each of the rows.
void dot_rows(const double* x, LongRows rows, double* products);

/// Element by element. `products` may be either operand.
void multiply_rows(const double* a, const double* b, std::int64_t length, double* products);

/// Replaces each of `largest` by the entry of `x` if that is larger. A NaN is taken, and then kept.
void raise_to_row(const double* x, std::int64_t length, double* largest);

}  // namespace felsen::ad
