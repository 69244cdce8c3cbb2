// What the file of a model of selection provides: the omegas of GY94's classes of codons.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "src/models/substitution/substitution_model.h"

namespace felsen {

/// `[mark][class]`: which of a list of omegas applies.
using OmegaChoices = std::vector<std::vector<std::int64_t>>;

/// For Bayes empirical Bayes: classes at fixed omegas, and mixtures of them.
struct OmegaGrid {
  std::vector<double> omegas;
  OmegaChoices choices;
  MixtureGrid mixtures;
};

struct OmegaClasses {
  struct Values {
    ad::Value omegas;
    /// One for each class, with the sum 1.
    ad::Value weights;
  };

  std::vector<Declaration> parameters;
  OmegaChoices choices;
  /// From a vector for each parameter.
  std::function<Values(const ad::Values&)> at;
  /// Optional.
  std::function<OmegaGrid()> grid;
};

struct SelectionModel {
  std::string name;
  std::string summary;
  std::function<OmegaClasses(const Model&)> classes;
  /// The names of all that are special cases of it.
  std::vector<std::string_view> nested;
};

/// GY94 with those classes. Its parameters are `kappa`, then theirs.
Substitution codon_mixture(OmegaClasses classes, const Alphabet& alphabet);

/// A class for each of that many omegas, whatever the mark.
OmegaChoices one_class_each(std::int64_t omegas);

// The parameters that several models have. Their restarts are left to each.

Declaration declare_omega(std::vector<double> defaults, bool is_list);
/// At most 1.
Declaration declare_purifying_omega();
Declaration declare_positive_omega();

// The grid of Yang, Wong and Nielsen (2005).

inline constexpr int kGridSteps = 10;
/// The middles of the bins from 0 to 1, then 1 itself, then those from 1 to 11.
std::vector<double> grid_omegas();
/// Evenly spread over all lists of three weights.
std::vector<std::array<double, 3>> grid_weights();

}  // namespace felsen
