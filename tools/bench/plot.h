// The comparison with the peers, as a picture.
#pragma once

#include <string>
#include <vector>

#include "tools/bench/measurements.h"

namespace felsen::bench {

/// An SVG of each time as a share of libpll's, on a logarithmic axis.
std::string plot(const std::vector<Comparison>& rows, std::string_view libpll);

}  // namespace felsen::bench
