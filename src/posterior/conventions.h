// What estimation holds fixed, or assumes, where a job is silent. docs/inference.md lists it.
#pragma once

#include <string>
#include <vector>

#include "src/posterior/posterior.h"

namespace felsen {

/// Holds the values that model strings gave in braces, and each scale that nothing determines.
/// Returns notes on those that are held as a unit for the others.
std::vector<std::string> hold_undetermined(Posterior& posterior, const Warn& warn);

/// Holds the scale parameters whose joint mode is degenerate.
void hold_degenerate(Posterior& posterior, const Warn& warn);

/// Scales free category rates to mean one, as the likelihood does.
void normalize_category_rates(Posterior& posterior);

/// Gives each free entry that has no proper prior one, and returns them with their labels.
std::vector<std::pair<std::string, Distribution>> add_default_priors(Posterior& posterior);

}  // namespace felsen
