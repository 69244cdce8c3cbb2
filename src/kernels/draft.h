// Pruning in single precision, for ranking changes to a tree under a reversible model.
//
// A lane is a pattern, so nothing is summed across lanes until the end, and nothing repeats. A
// table is `[block][category][row][lane]`. It has a row for each state, padded with zeros to a
// multiple of four, and then one for the power of two by which those must be multiplied.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "src/kernels/meeting.h"

namespace felsen::kernels {

/// A reversible rate matrix is `-(inverse * diagonal of decays * transform)`. The last decay is
/// zero. Matrices are by rows, and padded.
struct DraftCategory {
  std::vector<float> transform;
  std::vector<float> inverse;
  std::vector<float> decays;
  std::vector<float> frequencies;
  float weight;
};

/// The patterns of one partition. Lists by pattern are padded to whole blocks.
struct DraftPart {
  std::size_t states;
  std::size_t rows;
  std::size_t blocks;
  std::vector<DraftCategory> categories;
  /// The probability of being an invariant site.
  std::vector<float> invariant;
};

/// A table whose strides, in rows, are zero where its blocks or categories are alike.
struct DraftTable {
  const float* numbers;
  std::size_t block_stride;
  std::size_t category_stride;
};

/// The partial likelihoods at one end of a branch are the product of these.
struct DraftFactors {
  DraftTable first;
  DraftTable second;
};

struct DraftKernels {
  /// The patterns of a block.
  std::size_t lanes;
  /// Writes what reaches the other end of a branch of that length.
  void (*send)(const DraftPart&, const DraftFactors&, double length, float* message);
  /// Writes the terms of the likelihood as a function of the length of the branch between two
  /// ends. They take a table with one more category.
  void (*expand)(const DraftPart&, const DraftFactors&, const DraftFactors&, float* terms);
  /// The weighted sum from those. `each` is null, or gets the patterns' log-likelihoods.
  Slopes (*slopes)(const DraftPart&, const float* weights, const float* terms, double length,
                   double* each);
};

/// On the instruction set in use.
DraftKernels draft_kernels(std::size_t states);

}  // namespace felsen::kernels
