// A model's values and derivatives, on its parameters' own scales.
#pragma once

#include <functional>
#include <vector>

#include "src/analyses/posterior/joint_model.h"

namespace felsen {

/// At `model.parameters`. Throws `InputError` if the data have probability zero.
PosteriorEvaluation evaluate(const JointModel& model, const Request& request,
                             bool wants_prior_gradient = false);

/// A function of one vector for each parameter.
using ParameterFunction = std::function<ad::Value(const ad::Values&)>;

/// In the free entries. Throws `InputError` if they are too many.
ad::Value hessian_at(const Parameters& at, const ParameterFunction& f);

/// In the first parameter, with zeros for its fixed entries.
std::vector<double> slopes_in_heights(const Parameters& at, const ParameterFunction& f);

}  // namespace felsen
