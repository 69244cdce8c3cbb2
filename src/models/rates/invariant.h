// Sites that never change.
#pragma once

#include "src/models/declaration.h"

namespace felsen {

inline Declaration declare_invariant() {
  return {.name = "invariant",
          .meaning = "the proportion of invariable sites",
          .domain = Domain::kProportion,
          .defaults = {0.1},
          .prior = Distribution{Distribution::kBeta, {1, 1}},
          .restarts = {{{0}}, {{0.5}}}};
}

}  // namespace felsen
