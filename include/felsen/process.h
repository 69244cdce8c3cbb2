// How states change along a tree: as rates, and as the probabilities that pruning combines.
#pragma once

#include "felsen/ad/value.h"

#pragma GCC visibility push(default)
namespace felsen {

/// The probabilities that pruning combines, for sites that fall into one of several categories.
struct Process {
  /// `[branch, category, from, to]`, with as many branches as the topology has rows.
  /// Rescaling assumes that each row sums to no more than 1.
  ad::Value transitions;
  /// `[category, state]`: the probability of that category, with that state at the root.
  ad::Value root;
  /// Optional, `[state]`: the probability of a site that stays in that state on the whole tree.
  ad::Value invariant;
};

/// Each site belongs to one of several classes, and on each branch a class has a rate matrix and a
/// rate. Rate categories, site classes, profiles and marked branches are all cases of this.
/// By default there is one class, of rate 1.
struct SubstitutionProcess {
  /// `[matrix, from, to]`, or one `[from, to]`. Diagonals are not read.
  ad::Value rate_matrices;
  /// At the root: `[class, state]`, or one `[state]` for all.
  ad::Value frequencies;
  /// Which matrix applies: integers `[branch, class]` or `[class]`, or one for all.
  ad::Value matrix = ad::indices({0}, {});
  /// What the lengths are multiplied by: `[branch, class]` or `[class]`.
  ad::Value rates = ad::tensor({1});
  /// `[class]`. With `invariant` they sum to 1.
  ad::Value weights = ad::tensor({1});
  /// Optional, as for a `Process`. It is the class of rate zero, which needs no pruning.
  ad::Value invariant;
  /// Optional, integers `[from, to]`: where they are zero, every matrix counts as zero. It saves
  /// the derivatives in rates that a model does not have.
  ad::Value changes;

  /// Splits each class into rate categories, which follow each other. Both are vectors.
  SubstitutionProcess with_categories(const ad::Value& category_rates,
                                      const ad::Value& category_weights) const;
  /// Makes this share of all sites invariant, and the others faster, so that the mean rate stays.
  /// A share below 0, or from 1 on, gives NaN.
  SubstitutionProcess with_invariant_sites(const ad::Value& share) const;

  /// `[class, state]`: the weights times the frequencies.
  ad::Value root() const;
  /// On branches of these lengths, which is a vector. Each class is a category.
  Process along(const ad::Value& lengths) const;
};

}  // namespace felsen
#pragma GCC visibility pop
