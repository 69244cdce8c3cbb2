// The pruning operation, with the SIMD kernels attached.
#pragma once

#include <memory>

#include "src/likelihood/loops.h"
#include "src/likelihood/pruning_data.h"

namespace felsen {

/// One per pattern. The operands must have the right shapes.
ad::Value native_log_likelihoods(const std::shared_ptr<const PruningData>& data,
                                 const PruningOperands& operands);

/// Their weighted sum. One pass gives it together with its gradient.
ad::Value native_log_likelihood(const std::shared_ptr<const PruningData>& data,
                                const PruningOperands& operands, const ad::Value& weights);

}  // namespace felsen
