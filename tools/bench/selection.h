// The benchmark's rows for models of selection, beside PAML's codeml.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace felsen::bench {

/// Each has an alignment of codons and a tree. A tree with marks gets the three models that use
/// them, and any other the six site models.
void report_selection(const std::vector<std::pair<std::string, std::string>>& genes);

}  // namespace felsen::bench
