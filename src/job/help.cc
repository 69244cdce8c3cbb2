#include "src/job/help.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "felsen/catalog.h"
#include "src/job/json.h"
#include "src/support/strings.h"

namespace felsen::job {
namespace {

using enum ModelKind;

constexpr std::string_view kSchema =
#include "src/job/schema_text.inc"
    ;

Json number_in(Domain domain) {
  Json number = {{"type", "number"}};
  if (domain == Domain::kReal) return number;
  const bool allows_zero = domain != Domain::kPositive && domain != Domain::kFraction;
  number[allows_zero ? "minimum" : "exclusiveMinimum"] = 0;
  if (domain == Domain::kProportion) number["exclusiveMaximum"] = 1;
  if (domain == Domain::kFraction) number["maximum"] = 1;
  return number;
}

/// Models that share a key may give it different forms. The first gives it its description.
void set_keys(const std::vector<ModelKind>& kinds, Json& properties) {
  std::map<std::string, Json> keys;
  const auto add = [&](const ParameterDescription& parameter) {
    Json& key =
        keys.try_emplace(parameter.name, Json{{"description", parameter.meaning}}).first->second;
    const auto allow = [&forms = key["anyOf"]](const Json& form) {
      if (std::find(forms.begin(), forms.end(), form) == forms.end()) forms.push_back(form);
    };
    const Json number = number_in(parameter.domain);
    allow(parameter.is_list ? Json{{"type", "array"}, {"minItems", 1}, {"items", number}} : number);
    if (!parameter.words.empty()) allow({{"enum", parameter.words}});
  };
  for (const ModelDescription& model : describe_models(kinds)) {
    std::ranges::for_each(model.parameters, add);
    std::ranges::for_each(model.constants, add);
  }
  for (auto& [name, key] : keys) properties[name] = std::move(key);
}

Json names_of(ModelKind kind) {
  Json names;
  for (const ModelDescription& model : describe_models({kind})) names.push_back(model.name);
  return {{"enum", names}};
}

}  // namespace

std::string schema() {
  Json root = Json::parse(kSchema);
  Json& definitions = root["definitions"];
  Json& model = definitions["model"]["anyOf"][1]["properties"];
  model["rate_variation"] = names_of(kRateVariation);
  model["selection"] = names_of(kSelection);
  set_keys({kSubstitution, kSelection, kRateVariation, kAddition}, model);
  for (const auto& [key, kind] :
       {std::pair("clock", kClock), std::pair("tree_prior", kTreePrior)}) {
    definitions[key]["properties"]["model"] = names_of(kind);
    set_keys({kind}, definitions[key]["properties"]);
  }
  return root.dump(2) + "\n";
}

std::string list_models() {
  std::string text;
  for (const auto& [title, kind] :
       {std::pair("Substitution", kSubstitution), std::pair("Selection, for GY94", kSelection),
        std::pair("Rate variation", kRateVariation), std::pair("Additions", kAddition),
        std::pair("Clocks", kClock), std::pair("Tree priors", kTreePrior)}) {
    text += fmt::format("{}{}\n", text.empty() ? "" : "\n", title);
    for (const ModelDescription& model : describe_models({kind})) {
      text +=
          fmt::format("  {}{}: {}\n", model.name,
                      model.aliases.empty() ? "" : " (" + join(model.aliases) + ")", model.summary);
      for (const auto* list : {&model.parameters, &model.constants}) {
        for (const ParameterDescription& parameter : *list) {
          text += fmt::format("      {}: {}\n", parameter.name, parameter.meaning);
        }
      }
    }
  }
  return text;
}

}  // namespace felsen::job
