// Hamiltonian paths: one transition of HMC or of NUTS.
#pragma once

#include "src/inference/sampler.h"

namespace felsen::inference {

/// Positions are measured in units of `scales`, in which every mass is one.
struct Dynamics {
  const Objective& density;
  const Vector& scales;
  double step;
};

struct Transition {
  Point point;
  /// The mean probability of accepting a point of the path.
  double acceptance;
  bool is_divergent;
};

Transition hmc_transition(const Dynamics& dynamics, const Point& from, int steps, Random& random);
Transition nuts_transition(const Dynamics& dynamics, const Point& from, int max_depth,
                           Random& random);

}  // namespace felsen::inference
