// Sequences drawn under a clock and several models.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "felsen/partitions.h"
#include "felsen/priors.h"
#include "felsen/tree.h"

#pragma GCC visibility push(default)
namespace felsen {

struct SimulateOptions {
  /// The columns of the alignment or, for one partition without columns, its sites.
  std::size_t sites = 0;
  std::uint64_t seed = 0;
  /// As an `Alignment` declares them, where the models leave them open.
  std::optional<DataType> type;
  std::string symbols;
};

/// As `simulate` does. Of `model`, the clock and the values are used: with a clock the tree's
/// lengths are times, and a relaxed clock's rates are drawn if only their spread is given.
Alignment simulate_partitions(const Tree& tree, std::vector<PartitionSpec> partitions,
                              const PosteriorOptions& model, const SimulateOptions& options,
                              const Warn& warn = {});

}  // namespace felsen
#pragma GCC visibility pop
