// Transition matrices, by uniformization.
//
// With `mu` the largest rate of leaving a state, `B = I + Q / mu` is a stochastic matrix, and
// `exp(Qt) = exp(-x) * sum of B^k x^k / k!` for `x = mu t`. The powers serve every length. No term
// is negative, so each entry has full relative accuracy, even one of order t^3. There are no
// eigenvalues to repeat or to be complex, and the derivatives are those of a polynomial.
// A long branch is halved until `x` is small, and its matrix squared as often.
#pragma once

#include <cstddef>

#include "src/kernels/planes.h"

namespace felsen::kernels {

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
};

void exponentiate(const ExponentialArrays& arrays);

}  // namespace felsen::kernels
