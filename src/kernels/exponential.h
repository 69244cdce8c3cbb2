// Transition matrices, by uniformization.
//
// With `mu` the largest rate of leaving a state, `B = I + Q / mu` is a stochastic matrix, and
// `exp(Qt) = exp(-x) * sum of B^k x^k / k!` for `x = mu t`. The powers serve every length. No term
// is negative, so each entry has full relative accuracy, even one of order t^3. There are no
// eigenvalues to repeat or to be complex, and the derivatives are those of a polynomial.
// A long branch is halved until `x` is small, and its matrix squared as often.
#pragma once

#include <cstddef>

#include <cstdint>
#include <span>
#include <vector>

#include "src/kernels/scratch.h"

namespace felsen::kernels {

/// Where a square matrix may be other than zero.
struct Entries {
  /// Those of the diagonal, and those whose flag is not zero.
  Entries(std::span<const std::int64_t> flags, std::size_t states);

  std::vector<std::vector<std::size_t>> of_row;
  std::vector<std::vector<std::size_t>> of_column;
};

struct ExponentialArrays {
  bool has_tangents;
  std::size_t states;
  std::size_t count;
  /// `[from][to]`. The diagonal is not read.
  In rates;
  In lengths;
  /// `[length][from][to]`, or null for a reverse pass.
  Out matrices;
  In matrix_adjoints;
  /// Either is null if it is not wanted.
  Out rate_adjoints;
  Out length_adjoints;
  /// Optional: any other rate counts as zero, and has the adjoint zero.
  const Entries* changes = nullptr;
  /// Optional: where each of the `count` lengths stands in the arrays, if they hold others too.
  const std::size_t* places = nullptr;
};

void exponentiate(const ExponentialArrays& arrays);
/// The same where `rates` is a list of `matrices`. The lengths take those that `choices` names in
/// turn, going round it as often as they need.
void exponentiate(const ExponentialArrays& arrays, std::size_t matrices,
                  std::span<const std::int64_t> choices);

}  // namespace felsen::kernels
