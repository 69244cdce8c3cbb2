// The benchmark's rows for estimation.
#pragma once

#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace felsen::bench {

/// Each has an alignment, a starting tree, and a model string that IQ-TREE reads too.
void report_fits(const std::vector<std::tuple<std::string, std::string, std::string>>& fits);

/// Each has an alignment and a tree whose lengths are times.
void report_dated(const std::vector<std::pair<std::string, std::string>>& data, int turns);

}  // namespace felsen::bench
