// From the omegas of classes to their process.

#include "felsen/ad.h"
#include "felsen/rates.h"
#include "src/models/matrices.h"
#include "src/models/selection/selection_model.h"

namespace felsen {
namespace {

using ad::Value;

/// A rate matrix is linear in omega, so two serve for all.
class CodonRates {
 public:
  CodonRates(const Value& kappa, const Value& frequencies, int genetic_code)
      : frequencies_(frequencies), changes_(codon_changes(genetic_code)) {
    const auto rates_at = [&](double omega) {
      return symmetric_matrix(codon_exchange_rates(kappa, omega, genetic_code),
                              frequencies.shape()[0]) *
             frequencies;
    };
    synonymous_ = rates_at(0);
    others_ = rates_at(1) - synonymous_;
  }

  /// For each omega: the substitutions per unit of time, before scaling.
  Value speeds(const Value& omegas) const {
    return sum(sum(synonymous_, 1) * frequencies_) + omegas * sum(sum(others_, 1) * frequencies_);
  }

  /// For each mark: the mean of the classes' speeds.
  Value scales(const OmegaClasses::Values& classes, const OmegaChoices& choices) const {
    return expand_dims(sum(gather(speeds(classes.omegas), table_of(choices)) * classes.weights, 1),
                       1);
  }

  SubstitutionProcess process(const OmegaClasses::Values& classes, const OmegaChoices& choices,
                              const Value& scales) const {
    const auto each = [](const Value& x) { return expand_dims(expand_dims(x, 1), 1); };
    const Value own = speeds(classes.omegas);
    const Value table = table_of(choices);
    return {.rate_matrices = each(1.0 / own) * synonymous_ + each(classes.omegas / own) * others_,
            .frequencies = frequencies_,
            .matrix = table,
            .rates = gather(own, table) / scales,
            .weights = classes.weights,
            .changes = changes_};
  }

 private:
  static Value table_of(const OmegaChoices& choices) {
    ad::Values rows;
    for (const std::vector<std::int64_t>& row : choices) rows.push_back(ad::indices(row));
    return ad::stack(rows);
  }

  Value frequencies_;
  Value changes_;
  Value synonymous_;
  Value others_;
};

}  // namespace

Substitution codon_mixture(OmegaClasses classes, const Alphabet& alphabet) {
  Substitution mixture{.parameters = classes.parameters,
                       .classes = static_cast<int>(classes.choices[0].size()),
                       .marks = static_cast<int>(classes.choices.size())};
  mixture.parameters.insert(mixture.parameters.begin(), declare_codon_kappa());
  const int code = alphabet.genetic_code;
  mixture.process = [classes, code](const ad::Values& x, const Value& frequencies) {
    const CodonRates rates(x[0], frequencies, code);
    const OmegaClasses::Values own = classes.at({x.begin() + 1, x.end()});
    return rates.process(own, classes.choices, rates.scales(own, classes.choices));
  };
  if (!classes.grid) return mixture;

  // The grid's classes keep the scale of the model's own.
  mixture.grid = [classes, code](const ad::Values& x, const Value& frequencies) {
    const CodonRates rates(x[0], frequencies, code);
    OmegaGrid grid = classes.grid();
    const std::int64_t count = std::ssize(grid.choices[0]);
    return std::pair(
        rates.process({ad::tensor(grid.omegas), ad::ones({count}) / count}, grid.choices,
                      rates.scales(classes.at({x.begin() + 1, x.end()}), classes.choices)),
        std::move(grid.mixtures));
  };
  return mixture;
}

}  // namespace felsen
