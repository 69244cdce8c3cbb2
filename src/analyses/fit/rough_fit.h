// A quick fit without a clock, for analyses that need many.
#pragma once

#include <cstdint>

#include "felsen/fit.h"

namespace felsen {

enum class Effort : std::uint8_t { kOnlyEvaluate, kNearestPeak, kOtherStarts };

struct RoughFit {
  Tree tree;
  /// The models', without the lengths.
  Parameters parameters;
  double log_likelihood;
  Criteria criteria;
};

RoughFit rough_fit(const Likelihood& likelihood, const Tree& tree, const PosteriorOptions& model,
                   Effort effort, const Monitor& monitor = {});

/// `model`, with those of the estimates as its values that suit a free parameter of that name.
PosteriorOptions starting_from(const Parameters& estimates, const Likelihood& likelihood,
                               PosteriorOptions model = {});

}  // namespace felsen
