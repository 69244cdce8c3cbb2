// A named model, fitted to an alphabet: its parameters, and the function from them to rates.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "felsen/ad/value.h"
#include "felsen/model.h"
#include "felsen/parameters.h"
#include "src/models/families.h"

namespace felsen {

struct SiteRates {
  /// As a `Process` takes them.
  ad::Value root() const;
  ad::Value invariant_states() const;

  ad::Value rate_matrix;
  ad::Value frequencies;
  /// Per category. With the invariant sites, the weights sum to 1 and the mean rate is 1.
  ad::Value rates;
  ad::Value weights;
  /// The proportion of invariant sites, if there are any.
  ad::Value invariant;
};

/// For concrete rates. Throws `InputError` unless they are a substitution process.
void require_finite(const SiteRates& rates);

class SiteModel {
 public:
  /// `count_states` is called if the frequencies come from data. Throws `InputError`.
  SiteModel(const Model& model, const Alphabet& alphabet,
            const std::function<std::vector<double>()>& count_states, const Warn& warn);

  const std::vector<Parameter>& parameters() const { return parameters_; }

  /// From one vector per parameter.
  SiteRates operator()(const ad::Values& values) const;
  /// At the values in `parameters`.
  SiteRates initial_rates() const;

 private:
  using Named = std::map<std::string, ad::Value>;

  void declare(const std::string& name, std::vector<double> defaults, Domain domain, bool is_list,
               const Warn& warn);
  void declare_exchange(const Warn& warn);
  void declare_frequencies(const std::function<std::vector<double>()>& count_states);
  void declare_rate_variation(const Warn& warn);
  void check_values() const;
  ad::Value relative_rates(const Named& values) const;
  void add_categories(const Named& values, SiteRates& rates) const;

  Model model_;
  Alphabet alphabet_;
  const Family* family_;
  std::int64_t states_;
  std::vector<Parameter> parameters_;
  /// For a published matrix: the lower triangle by rows.
  std::vector<double> exchange_rates_;
  std::vector<double> frequencies_;
};

}  // namespace felsen
