#include "src/models/catalog.h"

#include <algorithm>
#include <filesystem>

#include "felsen/catalog.h"
#include "src/models/frequencies.h"
#include "src/models/profiles.h"
#include "src/models/rates/invariant.h"
#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

template <class Entry>
[[noreturn]] void fail_to_find(std::string_view name, const char* cause,
                               const std::vector<Entry>& entries) {
  std::vector<std::string> names;
  for (const Entry& entry : entries) names.push_back(entry.name);
  fail("{} is {}{}; there are {}", shown(name), cause, suggestion(name, names), join(names));
}

template <class Entry>
const Entry& named(std::string_view name, const char* cause, const std::vector<Entry>& entries) {
  for (const Entry& entry : entries) {
    if (equal_ignoring_case(entry.name, name)) return entry;
  }
  fail_to_find(name, cause, entries);
}

SubstitutionModel with_selection(SubstitutionModel plain, const Model& model) {
  if (plain.type != DataType::kCodon) {
    fail("the selection {} is for GY94, not for {}", shown(model.selection), plain.name);
  }
  if (equal_ignoring_case(model.selection, kOneOmega)) return plain;
  const SelectionModel& selection = named(model.selection, "not a selection", catalog().selection);
  plain.name += "+" + selection.name;
  plain.for_alphabet = std::bind_front(codon_mixture, selection.classes(model));
  return plain;
}

std::vector<ParameterDescription> described(const std::vector<Declaration>& declarations) {
  std::vector<ParameterDescription> all;
  for (const Declaration& own : declarations) {
    all.push_back({own.name, own.meaning, own.domain, own.is_list, own.prior});
  }
  return all;
}

std::vector<ModelDescription> describe_all() {
  using enum ModelKind;
  std::vector<ModelDescription> all;
  for (const SubstitutionModel& model : catalog().substitution) {
    const Alphabet alphabet =
        model.type == DataType::kStandard ? Alphabet::standard(2) : Alphabet{model.type};
    all.push_back({kSubstitution, model.name, model.aliases, model.summary,
                   described(model.for_alphabet(alphabet).parameters)});
  }
  all.push_back({kSelection, std::string(kOneOmega), {}, "one omega, which is the default"});
  for (const SelectionModel& model : catalog().selection) {
    all.push_back(
        {kSelection, model.name, {}, model.summary, described(model.classes({}).parameters)});
  }
  for (const RateModel& model : catalog().rate_variation) {
    all.push_back({kRateVariation, model.name, {}, model.summary, described(model.declare(1))});
  }
  all.push_back({kAddition, "+F", {}, "frequencies", described({declare_frequencies({})})});
  all.back().parameters[0].words = frequency_methods();
  all.push_back({kAddition, "+I", {}, "invariant sites", described({declare_invariant()})});
  all.push_back({kAddition, "profiles", profile_set_names(),
                 "frequencies for each class of sites (Le, Gascuel and Lartillot 2008)",
                 described({declare_class_weights({})})});

  const TimeContext everything{.size_of = [](const std::string&) { return std::nullopt; },
                               .is_mentioned = [](const std::string&) { return true; }};
  for (const ClockModel& model : catalog().clocks) {
    all.push_back(
        {kClock, model.name, {}, model.summary, described(model.make(everything).parameters)});
  }
  for (const TreePriorModel& model : catalog().tree_priors) {
    const std::vector<double> constants(model.constants.size(), 1);
    all.push_back({kTreePrior,
                   model.name,
                   {},
                   model.summary,
                   described(model.make(everything, constants).parameters),
                   described(model.constants)});
  }
  return all;
}

}  // namespace

const SubstitutionModel* find_substitution_model(std::string_view name) {
  const auto is_name = [&](std::string_view other) { return equal_ignoring_case(name, other); };
  for (const SubstitutionModel& model : catalog().substitution) {
    if (is_name(model.name) || std::ranges::any_of(model.aliases, is_name)) return &model;
  }
  return nullptr;
}

const SelectionModel* find_selection_model(std::string_view name) {
  for (const SelectionModel& model : catalog().selection) {
    if (equal_ignoring_case(model.name, name)) return &model;
  }
  return nullptr;
}

SubstitutionModel substitution_model_of(const Model& model) {
  if (const SubstitutionModel* found = find_substitution_model(model.substitution)) {
    return model.selection.empty() ? *found : with_selection(*found, model);
  }
  if (model.is_to_be_chosen())
    fail("the model {} is for search, and takes no part but +ASC", kChosenModel);
  if (find_selection_model(model.substitution) ||
      equal_ignoring_case(model.substitution, kOneOmega)) {
    fail("{0} is a selection of GY94; write GY94+{0}", model.substitution);
  }
  std::error_code ignored;
  if (model.substitution.ends_with(".dat") ||
      std::filesystem::is_regular_file(model.substitution, ignored)) {
    const SubstitutionModel own = paml_file_model(model.substitution);
    return model.selection.empty() ? own : with_selection(own, model);
  }
  fail_to_find(model.substitution, "neither a model nor a file", catalog().substitution);
}

const RateModel& rate_model_of(const Model& model) {
  return catalog().rate_variation.at(static_cast<std::size_t>(model.rate_variation));
}

const ClockModel& clock_model_of(const Clock& clock) {
  return named(clock.model, "not a clock", catalog().clocks);
}

const TreePriorModel& tree_prior_model_of(const TreePrior& prior) {
  return named(prior.model, "not a tree prior", catalog().tree_priors);
}

std::vector<ModelDescription> describe_models(const std::vector<ModelKind>& kinds) {
  static const std::vector<ModelDescription> kAll = describe_all();
  std::vector<ModelDescription> wanted;
  std::ranges::copy_if(kAll, std::back_inserter(wanted), [&](const ModelDescription& model) {
    return std::ranges::count(kinds, model.kind) > 0;
  });
  return wanted;
}

}  // namespace felsen
