// Sequences drawn from a tree and a model.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "felsen/alignment.h"
#include "felsen/model.h"
#include "felsen/partitions.h"
#include "felsen/priors.h"
#include "felsen/tree.h"

#pragma GCC visibility push(default)
namespace felsen {

/// `sites` independent sites, which are codons for a codon alphabet. Frequencies that the model
/// would count in data are equal. The same seed gives the same alignment. Throws `InputError`.
Alignment simulate(const Tree& tree, const Model& model, const Alphabet& alphabet,
                   std::size_t sites, std::uint64_t seed, const Warn& warn = {});

struct SimulateOptions {
  /// The columns of the alignment or, for one partition without columns, its sites.
  std::size_t sites = 0;
  std::uint64_t seed = 0;
  /// As an `Alignment` declares them, where the models leave them open.
  std::optional<DataType> type;
  std::string symbols;
};

/// The same for partitions. Of `model`, the clock and the values are used: with a clock the tree's
/// lengths are times, and a relaxed clock's rates are drawn if only their spread is given.
Alignment simulate(const Tree& tree, std::vector<PartitionSpec> partitions,
                   const PosteriorOptions& model, const SimulateOptions& options,
                   const Warn& warn = {});

}  // namespace felsen
#pragma GCC visibility pop
