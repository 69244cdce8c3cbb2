// How well the data support each branch of a tree. docs/search.md gives the measures.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "felsen/likelihood.h"

#pragma GCC visibility push(default)
namespace felsen {

/// Each list is empty, or has a number from 0 to 1 for each branch. That is NaN for a branch that
/// has none, such as a tip's.
struct BranchSupport {
  std::vector<double> sh_alrt;
  std::vector<double> abayes;
  /// Felsenstein's proportions, and the transfer ones of Lemoine et al. (2018).
  std::vector<double> bootstrap;
  std::vector<double> transfer;

  /// With IQ-TREE's labels, such as `97.5/0.998/93`, of the first three measures that there are.
  Tree labelled(const Tree& tree) const;
  /// With the transfer proportions.
  Tree labelled_by_transfer(const Tree& tree) const;
};

/// SH-aLRT and aBayes, which mean something at the estimates of a fit. `parameters` are like
/// `Likelihood::parameters`. A branch beside a polytomy has neither. Throws `InputError` unless the
/// models are reversible and use no marks.
BranchSupport test_branches(const Likelihood& likelihood, const Tree& tree,
                            const Parameters& parameters, std::uint64_t seed);

/// The other two, from trees of the same tips. Throws `InputError` for one that has others.
BranchSupport count_branches(const Tree& tree, std::span<const Tree> replicates);

}  // namespace felsen
#pragma GCC visibility pop
