// Sequences drawn from a tree and a model.
#pragma once

#include <cstddef>
#include <cstdint>

#include "felsen/alignment.h"
#include "felsen/model.h"
#include "felsen/tree.h"

#pragma GCC visibility push(default)
namespace felsen {

/// `sites` independent sites, which are codons for a codon alphabet. Frequencies that the model
/// would count in data are equal. The same seed gives the same alignment. Throws `InputError`.
Alignment simulate(const Tree& tree, const Model& model, const Alphabet& alphabet,
                   std::size_t sites, std::uint64_t seed, const Warn& warn = {});

}  // namespace felsen
#pragma GCC visibility pop
