#include "src/models/substitution/substitution_model.h"

#include "felsen/rates.h"

namespace felsen {

SubstitutionModel SubstitutionModel::with_equal_frequencies(
    std::string own_name, std::vector<std::string> own_aliases) const {
  SubstitutionModel equal = *this;
  equal.name = std::move(own_name);
  equal.aliases = std::move(own_aliases);
  equal.summary = name + " with equal frequencies";
  equal.is_generic = false;
  equal.frequencies = Frequencies::kEqual;
  equal.with_frequencies = name;
  return equal;
}

SubstitutionProcess reversible_process(const ad::Value& exchange_rates,
                                       const ad::Value& frequencies) {
  return {reversible_rate_matrix(exchange_rates, frequencies), frequencies};
}

Declaration declare_kappa(std::string meaning) {
  return {.name = "kappa",
          .meaning = std::move(meaning),
          .defaults = {2},
          .prior = Distribution{Distribution::kLognormal, {1, 1.25}}};
}

Declaration declare_class_weights(std::vector<double> defaults) {
  return {.name = "class_weights",
          .meaning = "of the classes of sites, with the sum 1",
          .domain = Domain::kSimplex,
          .defaults = std::move(defaults),
          .is_list = true,
          .prior = Distribution{Distribution::kDirichlet, {1}}};
}

Declaration declare_rates(std::string meaning, std::vector<std::string> entry_names) {
  return {.name = "rates",
          .meaning = std::move(meaning),
          .role = Role::kExchangeRates,
          .defaults = std::vector<double>(entry_names.size(), 1),
          .is_list = true,
          .entry_names = std::move(entry_names),
          .prior = Distribution{Distribution::kLognormal, {0, 2}}};
}

}  // namespace felsen
