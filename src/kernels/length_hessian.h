// All second derivatives in the branch lengths, in one walk over the tree.
//
// Each node passes up, beside its message, that message's derivative in every branch below it. Two
// branches meet once, at their common ancestor, in one inner product. So the matrix products number
// the branches times their depth, where a Hessian-vector product per row takes their square.
#pragma once

#include <functional>
#include <span>

#include "src/kernels/schedule.h"

namespace felsen::kernels {

/// Nothing is rescaled, so each pattern's log-likelihood must be above this.
inline constexpr double kLeastUnscaled = -600;

struct LengthHessianArrays {
  const TipData& tips;
  std::span<const std::int64_t> topology;
  /// `[branch][category][from][to]`
  const double* matrices;
  /// `[category][state]`
  std::span<const double> root;
  /// A branch's rate matrix in one category, whose rows sum to zero, and what it is multiplied by.
  std::function<std::pair<const double*, double>(std::size_t branch, std::size_t category)>
      rates_of;
  /// One for each pattern.
  const double* log_likelihoods;
  const double* weights;
  /// `[branch][branch]`, for as many as the topology has rows. It is added to.
  double* hessian;
};

void add_length_hessian(const LengthHessianArrays& arrays);

}  // namespace felsen::kernels
