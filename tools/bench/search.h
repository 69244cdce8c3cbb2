// The benchmark's rows for searches, which run as whole commands.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace felsen::bench {

/// Each alignment under its model beside `iqtree2 --fast` or, for `auto`, beside `iqtree2 -m MF`.
void report_searches(const std::vector<std::pair<std::string, std::string>>& searches);
/// Simulated outbreaks of so many genomes, beside the true topology and, for the first, FastTree.
void report_outbreak_searches(const std::vector<int>& sizes);

}  // namespace felsen::bench
