// An analysis in words, for pages and summaries.
#pragma once

#include <string>
#include <vector>

#include "src/analyses/posterior/joint_model.h"

namespace felsen::report {

/// A dash if it is not finite.
std::string figure(double x, int digits = 5);

/// Sentences on the data and their models, and on the clock and the priors if there are any.
std::vector<std::string> assumptions_of(const JointModel& model);

/// Such as `kappa` or `rates A-G`. Heights, lengths and branch rates are named by their tips too.
std::vector<std::string> entry_names(const JointModel& model, std::size_t position);

/// With a space before it, or empty.
std::string unit_of(const JointModel& model, std::size_t position);

}  // namespace felsen::report
