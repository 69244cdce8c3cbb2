// Finding models by name.
#pragma once

#include <string_view>
#include <vector>

#include "src/models/clocks/clock_model.h"
#include "src/models/priors/tree_prior_model.h"
#include "src/models/rates/rate_model.h"
#include "src/models/selection/selection_model.h"
#include "src/models/substitution/substitution_model.h"

namespace felsen {

struct Catalog {
  std::vector<SubstitutionModel> substitution;
  std::vector<SelectionModel> selection;
  /// In the order of `RateVariation`.
  std::vector<RateModel> rate_variation;
  std::vector<ClockModel> clocks;
  std::vector<TreePriorModel> tree_priors;
};

/// Every model that model_list.cc lists.
const Catalog& catalog();

/// By name or alias, in any case. Null if there is none.
const SubstitutionModel* find_substitution_model(std::string_view name);

/// Null for `M0`, which is GY94 itself, and for any name that is not a model of selection.
const SelectionModel* find_selection_model(std::string_view name);
inline constexpr std::string_view kOneOmega = "M0";
/// What stands for a model that a search is to choose.
inline constexpr std::string_view kChosenModel = "auto";

// These throw an `InputError` that names the nearest model.

/// That of a name, or of the path of a PAML file, with the model's selection.
SubstitutionModel substitution_model_of(const Model& model);
const RateModel& rate_model_of(const Model& model);
const ClockModel& clock_model_of(const Clock& clock);
const TreePriorModel& tree_prior_model_of(const TreePrior& prior);

}  // namespace felsen
