#include "src/job/model_keys.h"

#include <algorithm>

#include "src/support/limits.h"

namespace felsen::job {
namespace {

using enum ModelKind;

Model parse_model(const Field& field, const std::filesystem::path& folder) {
  // A file's name may have a plus sign in it.
  std::error_code ignored;
  const std::string text = field.string();
  if (text.find('.') != std::string::npos &&
      std::filesystem::is_regular_file(folder / text, ignored)) {
    return {.substitution = (folder / text).string()};
  }
  return Model::parse(text, folder);
}

std::size_t choice_among(const Field& field, const std::vector<ModelDescription>& models) {
  std::vector<std::string> names;
  for (const ModelDescription& model : models) names.push_back(model.name);
  return field.choice(names);
}

void read_value(const Field& field, const ParameterDescription& parameter, Model& model) {
  if (field.is_string() && !parameter.words.empty()) {
    model.set_frequencies(static_cast<Frequencies>(1 + field.choice(parameter.words)));
  } else {
    model.values[parameter.name] = field.numbers();
  }
}

/// A list that has an entry for each category gives their number.
void read_rate_variation(const Field& field, Model& model) {
  const std::vector<ModelDescription> all = describe_models({kRateVariation});
  const std::size_t chosen = choice_among(field, all);
  model.rate_variation = static_cast<RateVariation>(chosen);
  for (const ParameterDescription& parameter : all[chosen].parameters) {
    if (!parameter.is_list || !model.values.contains(parameter.name)) continue;
    model.categories = static_cast<int>(model.values[parameter.name].size());
    return;
  }
}

void read_profiles(const Field& field, Model& model) {
  model.profile_set = field.is_string() ? field.string() : "";
  if (!field.is_string()) {
    for (const Field& profile : field.items()) model.profiles.push_back(profile.numbers());
  }
  if (model.profile_set.empty() && model.profiles.empty()) fail("{} is empty", field.path());
}

}  // namespace

ModelDescription chosen_model(const Field& field, ModelKind kind) {
  const std::vector<ModelDescription> all = describe_models({kind});
  return all[choice_among(field, all)];
}

std::vector<std::string> keys_of(const std::vector<ModelDescription>& models,
                                 std::vector<std::string> others) {
  for (const ModelDescription& model : models) {
    for (const auto* list : {&model.parameters, &model.constants}) {
      std::ranges::transform(*list, std::back_inserter(others), &ParameterDescription::name);
    }
  }
  return others;
}

Model read_model(const Field& field, const std::filesystem::path& folder) {
  if (field.is_string()) return parse_model(field, folder);

  const std::vector<ModelDescription> all =
      describe_models({kSubstitution, kSelection, kRateVariation, kAddition});
  if (field.find("alpha"))
    fail("{} has the unknown key 'alpha'; a gamma's is 'shape'", field.path());
  field.require_keys_among(keys_of(all, {"substitution", "rate_variation", "categories",
                                         "ascertainment", "selection", "profiles"}));
  Model model = parse_model(field.at("substitution"), folder);
  for (const ModelDescription& any : all) {
    for (const ParameterDescription& parameter : any.parameters) {
      if (const auto value = field.find(parameter.name)) read_value(*value, parameter, model);
    }
  }
  if (const auto selection = field.find("selection"))
    model.selection = chosen_model(*selection, kSelection).name;
  if (const auto profiles = field.find("profiles")) read_profiles(*profiles, model);
  if (const auto variation = field.find("rate_variation")) read_rate_variation(*variation, model);
  if (const auto categories = field.find("categories")) {
    model.categories = static_cast<int>(categories->integer(1, limits::kCategories));
    if (model.rate_variation == RateVariation::kNone && model.categories > 1) {
      fail("{} needs a rate_variation", categories->path());
    }
  }
  if (const auto ascertainment = field.find("ascertainment")) {
    model.has_lewis_correction = ascertainment->choice({"none", "lewis"}) == 1;
  }
  return model;
}

}  // namespace felsen::job
