// felsen date beside TreeTime.
#pragma once

#include <string>
#include <tuple>
#include <vector>

namespace felsen::bench {

/// Each is an alignment, a tree and a table of dates.
void report_dating_times(
    const std::vector<std::tuple<std::string, std::string, std::string>>& sets);

/// Of that many simulated outbreaks of each kind.
void report_dating_errors(int outbreaks);

/// From 1,000 tips to 10,000.
void report_dating_growth();

}  // namespace felsen::bench
