#include "src/analyses/date/time_state.h"

#include <algorithm>

#include "felsen/ad/ops.h"

namespace felsen {

double TimeState::log_likelihood() const {
  double total = 0;
  for (int node = 0; node < genealogy.root(); ++node) {
    if (node != genealogy.nodes.back().children[0]) total += log_likelihood(node);
  }
  return total;
}

double TimeState::log_calibration(int node) const {
  constexpr double kSteep = 1e6;
  double total = 0;
  for (const Distribution& distribution : calibrations[node]) {
    const double height = genealogy.nodes[node].height;
    const double density = distribution.log_density(ad::tensor({height})).item();
    const double typical = distribution.typical();
    total += std::isfinite(density) ? density : -kSteep * (1 + std::abs(height / typical - 1));
  }
  return total;
}

}  // namespace felsen
