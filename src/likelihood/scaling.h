// Exact rescaling in the differentiation framework. Both are constant wherever they are smooth.
#pragma once

#include "felsen/ad/value.h"

namespace felsen {

/// The binary exponent of each entry, as a real; 0 for an entry of zero.
ad::Value binary_exponents(ad::Value x);
/// Two to each of these whole numbers, within the normal range.
ad::Value powers_of_two(ad::Value exponents);

}  // namespace felsen
