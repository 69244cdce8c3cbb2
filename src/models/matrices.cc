#include "src/models/matrices.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "felsen/ad/ops.h"
#include "felsen/rates.h"

namespace felsen {
namespace {

using ad::Value;

std::int64_t size_of_square(const Value& matrix, const char* user) {
  const ad::Shape& shape = matrix.shape();
  if (shape.rank() != 2 || shape[0] != shape[1] || shape[0] < 1) {
    throw ad::Error(fmt::format("{}: {} is not a square matrix", user, to_string(matrix.type())));
  }
  return shape[0];
}

/// Accurate only beside its largest entry. It has p Q = 0 and sums to one, so p (Q + 1) = 1.
Value rough_stationary_distribution(const Value& rates, std::int64_t size) {
  const Value q = with_zero_row_sums(stop_gradient(rates));
  return reshape(solve(transpose(q / max(max(q, 0), 0)) + 1.0, ad::ones({size, 1})), {size});
}

}  // namespace

Value with_zero_row_sums(const Value& rates) {
  const Value identity = ad::eye(rates.shape()[rates.rank() - 1]);
  const Value off_diagonal = where(equal(identity, 0.0), rates, 0.0);
  return off_diagonal - identity * expand_dims(sum(off_diagonal, -1), -1);
}

std::vector<double> upper_triangle_of(std::span<const double> lower, std::size_t size) {
  std::vector<double> upper;
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = i + 1; j < size; ++j) upper.push_back(lower[j * (j - 1) / 2 + i]);
  }
  return upper;
}

Value matrix_of(const Value& entries, std::int64_t size,
                const std::function<std::int64_t(std::int64_t, std::int64_t)>& position) {
  std::vector<std::int64_t> positions;
  for (std::int64_t i = 0; i < size; ++i) {
    for (std::int64_t j = 0; j < size; ++j) {
      positions.push_back(i == j ? 0 : std::max<std::int64_t>(position(i, j) + 1, 0));
    }
  }
  return gather(ad::concat({ad::zeros({1}), entries}), ad::indices(positions, {size, size}));
}

Value symmetric_matrix(const Value& entries, std::int64_t size) {
  return matrix_of(entries, size, [size](std::int64_t i, std::int64_t j) {
    const auto [row, column] = std::minmax(i, j);
    return row * (2 * size - row - 1) / 2 + column - row - 1;
  });
}

Value normalized_rate_matrix(const Value& rates, const Value& frequencies) {
  const Value identity = ad::eye(size_of_square(rates, "normalized_rate_matrix"));
  const Value q = with_zero_row_sums(rates);
  return q / -sum(q * identity * frequencies);
}

Value reversible_rate_matrix(const Value& exchange_rates, const Value& frequencies) {
  const std::int64_t size = frequencies.rank() == 1 ? frequencies.shape()[0] : 0;
  if (size < 2 || exchange_rates.shape() != ad::Shape{size * (size - 1) / 2}) {
    throw ad::Error(fmt::format("reversible_rate_matrix({}, {}): n states need n (n - 1) / 2 rates",
                                to_string(exchange_rates.type()), to_string(frequencies.type())));
  }
  return normalized_rate_matrix(symmetric_matrix(exchange_rates, size) * frequencies, frequencies);
}

// Takes the states out one by one, without a subtraction (Grassmann, Taksar and Heyman 1985). The
// one that stays must be reached from all others, as the most frequent is.
Value stationary_distribution(const Value& rates) {
  const std::int64_t size = size_of_square(rates, "stationary_distribution");
  const Value places = ranks(-rough_stationary_distribution(rates, size));
  const Value order = scatter(ad::arange(size), places, ad::arange(size));
  Value rest = gather_along(gather(with_zero_row_sums(rates), order), order, 1);

  // For each state: its frequency, as a linear function of those before it.
  ad::Values inflows(size);
  for (std::int64_t last = size - 1; last > 0; --last) {
    const Value leaving = slice(gather(rest, last), 0, last);
    rest = slice(rest, 0, last);
    inflows[last] = gather_along(rest, last, 1) / sum(leaving);
    rest = slice(rest, 0, last, 1) + expand_dims(inflows[last], 1) * leaving;
  }
  Value shares = ad::ones({1});
  for (std::int64_t state = 1; state < size; ++state) {
    shares = ad::concat({shares, reshape(sum(shares * inflows[state]), {1})});
  }
  return gather(shares / sum(shares), places);
}

}  // namespace felsen
