// A model's name, as a model string has it.
#include "felsen/model.h"
#include "src/models/catalog.h"
#include "src/models/frequencies.h"
#include "src/models/rates/invariant.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

std::string frequencies_in(const Model& model) {
  const std::string name = declare_frequencies({}).name;
  if (model.values.contains(name)) return model.held.contains(name) ? "+FU" : "+FO";
  constexpr std::array kTerms = {"", "+FQ", "+F", "+FO", "", "+F1X4", "+F3X4"};
  return kTerms.at(static_cast<std::size_t>(model.frequencies));
}

std::string rates_in(const Model& model) {
  const std::vector<std::string>& spellings = rate_model_of(model).spellings;
  if (spellings.empty()) return {};
  std::string term = "+" + spellings[0];
  return term.replace(term.find('#'), 1, std::to_string(model.categories));
}

}  // namespace

bool Model::is_to_be_chosen() const { return equal_ignoring_case(substitution, kChosenModel); }

bool Model::has_invariant_sites() const {
  return has_invariant || counts_invariant || values.contains(declare_invariant().name);
}

std::string Model::name() const {
  const SubstitutionModel* known = find_substitution_model(substitution);
  std::string text = known ? known->name : substitution;
  if (const SelectionModel* own = find_selection_model(selection)) text += "+" + own->name;
  if (!profile_set.empty()) text += "+" + to_upper(profile_set);
  if (!profiles.empty()) text += "+profiles";
  text += frequencies_in(*this);
  if (has_invariant_sites()) text += counts_invariant ? "+IC" : "+I";
  text += rates_in(*this);
  if (has_lewis_correction) text += "+ASC";
  if (!constant_sites.empty()) text += constant_sites.size() == 1 ? "+ASC_FELS" : "+ASC_STAM";
  return text;
}

}  // namespace felsen
