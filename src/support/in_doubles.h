// Keeps Boost's special functions from computing in long double, which is many times slower.
#pragma once

#include <boost/math/policies/policy.hpp>

namespace felsen {

using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

}  // namespace felsen
