// State frequencies from data.
#pragma once

#include <vector>

#include "felsen/alignment.h"
#include "felsen/model.h"

namespace felsen {

/// Frequencies that sum to one, from the counts of the states: as they are, or for codons as the
/// product of nucleotide frequencies. Without any count they are equal.
std::vector<double> frequencies_from(std::vector<double> counts, Frequencies method,
                                     const Alphabet& alphabet);

}  // namespace felsen
