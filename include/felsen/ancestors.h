// The most probable sequences of a tree's inner nodes, and the mutations on its branches.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "felsen/posterior.h"

#pragma GCC visibility push(default)
namespace felsen {

struct Mutation {
  /// Of the alignment, from 1. For a codon it is the first.
  std::size_t column;
  std::string from;
  std::string to;
};

struct Ancestors {
  /// For each node, and empty for a tip. Columns that no partition has are `?`.
  std::vector<std::string> sequences;
  /// For each branch, by column. A gap or an ambiguous character at a tip is none.
  std::vector<std::vector<Mutation>> mutations;
};

/// Takes the state of highest marginal posterior for each node and site, at the posterior's values.
/// Unlike `Request::ancestral_states`, it keeps no probabilities, and so has no limit of size.
Ancestors reconstruct_ancestors(const Posterior& posterior);

}  // namespace felsen
#pragma GCC visibility pop
