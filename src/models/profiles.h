// Classes of sites that differ in their frequencies.
#pragma once

#include <string>
#include <vector>

#include "src/models/substitution/substitution_model.h"

namespace felsen {

/// `C10` to `C60`.
std::vector<std::string> profile_set_names();

inline bool has_profiles(const Model& model) {
  return !model.profile_set.empty() || !model.profiles.empty();
}

/// `one`, with a class for each of the model's profiles and, before them, for its own frequencies
/// if it `has_own_class`. The weights are the last parameter. Throws `InputError`.
Substitution with_profiles(Substitution one, const Model& model, const Alphabet& alphabet,
                           bool has_own_class);

}  // namespace felsen
