// What follows where two messages meet that between them cover the whole tree.
#pragma once

#include <span>

#include "src/kernels/message.h"

namespace felsen::kernels {

struct Meeting {
  const MessageMaker& maker;
  const Message& outside;
  const Message& inside;
  /// For each pattern: its probability as an invariant site.
  std::span<const double> invariant;
};

/// `root` is `[category][state]`, or empty if a message includes it.
void pattern_log_likelihoods(const Meeting& meeting, std::span<const double> root, double* each);

/// Their sum, by the patterns' weights.
double log_likelihood(const Meeting& meeting, std::span<const double> weights,
                      std::span<const double> root = {});

struct Slopes {
  double value = 0;
  double first = 0;
  double second = 0;
};

/// The same with its derivatives in the length of the branch that `inside` has just come up.
/// `rates` has that branch's rate matrix for each category, with rows that sum to zero.
Slopes slopes(const Meeting& meeting, std::span<const double> weights, const double* rates);

}  // namespace felsen::kernels
