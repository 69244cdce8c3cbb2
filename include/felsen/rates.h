// Differentiable pieces for substitution models of your own.
#pragma once

#include <string_view>
#include <vector>

#include "felsen/ad/value.h"

#pragma GCC visibility push(default)
namespace felsen {

/// The reversible rate matrix with these exchange rates (the upper triangle, by rows) and
/// stationary frequencies, scaled to one expected substitution per unit of length.
ad::Value reversible_rate_matrix(const ad::Value& exchange_rates, const ad::Value& frequencies);

/// The square matrix `rates`, with a diagonal that makes its rows sum to zero, scaled to one
/// expected substitution per unit of length at these frequencies.
ad::Value normalized_rate_matrix(const ad::Value& rates, const ad::Value& frequencies);

/// The stationary distribution of the square matrix `rates`, whose diagonal is ignored.
ad::Value stationary_distribution(const ad::Value& rates);

/// `exp(Q t)` for each entry `t` of `lengths`, as two more axes. `Q` is `rates` with a diagonal
/// that makes its rows sum to zero, and need not be reversible. Every entry has full relative
/// accuracy, and derivatives are exact also where eigenvalues repeat.
ad::Value transition_matrices(ad::Value rates, ad::Value lengths);
/// The same from a list `[matrix, from, to]`. The integers `choices` say which matrix each length
/// takes, and have the last axes of `lengths`, or none.
/// `changes` is optional, and as in a `SubstitutionProcess`.
ad::Value chosen_transition_matrices(ad::Value rates, ad::Value choices, ad::Value lengths,
                                     ad::Value changes = {});

struct ProteinMatrix {
  /// The upper triangle, by rows.
  std::vector<double> exchange_rates;
  std::vector<double> frequencies;
};
/// `LG`, `WAG` or another that `Model` knows. Throws `InputError` for any other name.
ProteinMatrix published_matrix(std::string_view name);

/// GY94's exchange rates between the sense codons of a genetic code, from two single numbers.
ad::Value codon_exchange_rates(const ad::Value& kappa, const ad::Value& omega,
                               int genetic_code = 1);
/// Their frequencies, as products of the nucleotides': `[position, nucleotide]` for F3x4, or one
/// `[nucleotide]` for F1x4.
ad::Value codon_frequencies(const ad::Value& nucleotides, int genetic_code = 1);

/// The medians of equally probable bins of the beta distribution with these two shapes. They have
/// derivatives up to the second order, and throw `InputError` for a shape outside 1e-3 to 1e5.
ad::Value beta_medians(ad::Value shapes, int bins);

// The rates of `categories` equally probable classes of sites, with mean 1.
// `shape` is a real scalar, and `categories` at least 1. The gamma rates have derivatives up to the
// third order, and throw `InputError` for a shape outside 1e-4 to 1e7.

/// The means of the bins of a gamma distribution (Yang 1994).
ad::Value gamma_rates(ad::Value shape, int categories);
/// The medians of the bins, of a gamma or of a Weibull distribution.
ad::Value gamma_median_rates(ad::Value shape, int categories);
ad::Value weibull_rates(const ad::Value& shape, int categories);

}  // namespace felsen
#pragma GCC visibility pop
