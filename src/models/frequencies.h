// The state frequencies of a named model: constants, or a parameter.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "src/models/substitution/substitution_model.h"

namespace felsen {

/// The names of the `Frequencies` after the default, in their order.
const std::vector<std::string>& frequency_methods();

Declaration declare_frequencies(std::vector<std::string> states);

/// What a model string gives in braces after `+F`.
NamedNumbers given_frequencies(std::vector<double> numbers);

struct FrequencyChoice {
  /// They sum to 1. For a parameter, they are its start unless the model gives one.
  std::vector<double> values;
  bool is_parameter;
  /// If they are constants, how many free numbers they take from the data.
  int counted = 0;
};

/// `count_states` is called if they come from data. Throws `InputError` if they do not suit the
/// substitution model.
FrequencyChoice choose_frequencies(const Model& model, const SubstitutionModel& named,
                                   const Substitution& substitution, const Alphabet& alphabet,
                                   const std::function<std::vector<double>()>& count_states);

/// What to add to a message about a name that is no parameter's. It is empty for most.
std::string hint_at_constant_frequencies(std::string_view name);

}  // namespace felsen
