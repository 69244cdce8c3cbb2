// Products with a few long rows, for which a general matrix product spends its time packing.
#pragma once

#include <cstdint>

namespace felsen::ad {

struct LongRows {
  const double* first;
  std::int64_t count;
  std::int64_t length;
};

inline bool is_thin(std::int64_t rows, std::int64_t other_rows, std::int64_t length) {
  return rows <= 8 && other_rows <= 8 && length >= 16;
}

/// Writes the sum of the rows, each times its weight. The weights are `stride` apart.
void combine_rows(const double* weights, std::int64_t stride, LongRows rows, double* sum);

/// Writes the inner product of `x` with each of the rows.
void dot_rows(const double* x, LongRows rows, double* products);

}  // namespace felsen::ad
