// What estimation holds fixed, or assumes, where a job is silent. docs/inference.md lists it.
#pragma once

#include <string>
#include <vector>

#include "src/posterior/posterior.h"

namespace felsen {

/// Holds the values that model strings gave in braces, and a clock rate that nothing determines.
void hold_undetermined(Posterior& posterior, const Warn& warn);

/// Where only the ratios of some rates matter, holds one as the unit, and returns a note on it.
/// That is the last exchange rate, scaled to one, or the largest if the last is near zero. Category
/// rates are scaled to mean one, and the largest is held.
std::vector<std::string> hold_units(Posterior& posterior);

/// Holds the scale parameters whose joint mode is degenerate.
void hold_degenerate(Posterior& posterior, const Warn& warn);

/// Gives each free entry that has no proper prior one, and returns them with their labels.
std::vector<std::pair<std::string, Distribution>> add_default_priors(Posterior& posterior);

}  // namespace felsen
