// Building rate matrices.
#pragma once

#include <cstdint>
#include <functional>

#include "felsen/ad/value.h"

namespace felsen {

/// The square matrices `rates`, with their diagonals replaced.
ad::Value with_zero_row_sums(const ad::Value& rates);

/// From the lower triangle of a symmetric matrix. Both are by rows, without the diagonal.
std::vector<double> upper_triangle_of(std::span<const double> lower, std::size_t size);

/// From the upper triangle, by rows. The diagonal is zero.
ad::Value symmetric_matrix(const ad::Value& entries, std::int64_t size);

/// The square matrix that has entry `position(i, j)` of the vector `entries` off its diagonal. A
/// negative position stands for zero.
ad::Value matrix_of(const ad::Value& entries, std::int64_t size,
                    const std::function<std::int64_t(std::int64_t, std::int64_t)>& position);

}  // namespace felsen
