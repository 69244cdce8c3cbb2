// What estimation holds fixed because nothing determines it. docs/inference.md lists it.
#pragma once

#include <string>
#include <vector>

#include "src/analyses/posterior/joint_model.h"

namespace felsen {

/// Holds the values that model strings gave in braces, and a clock rate that nothing determines.
void hold_undetermined(JointModel& model, const Warn& warn);

/// Where only the ratios of some rates matter, holds one as the unit, and returns a note on it.
/// That is the usual exchange rate, scaled to one, or the largest if that is near zero. Category
/// rates are scaled to mean one, and the largest is held.
std::vector<std::string> hold_units(JointModel& model);

/// Holds the spreads whose joint mode is degenerate.
void hold_degenerate(JointModel& model, const Warn& warn);

}  // namespace felsen
