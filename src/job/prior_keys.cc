#include "src/job/prior_keys.h"

#include <array>

#include "src/job/model_keys.h"

namespace felsen::job {
namespace {

Distribution read_distribution(const Field& field, std::vector<std::string> other_keys = {}) {
  field.require_object();
  Distribution distribution{
      static_cast<Distribution::Kind>(field.at("distribution").choice(Distribution::names()))};
  const std::vector<std::string>& keys = Distribution::keys(distribution.kind);
  other_keys.insert(other_keys.end(), keys.begin(), keys.end());
  other_keys.emplace_back("distribution");
  field.require_keys_among(other_keys);
  for (const std::string& key : keys) {
    if (distribution.kind == Distribution::kDirichlet) {
      distribution.arguments = field.at(key).numbers();
    } else {
      distribution.arguments.push_back(field.at(key).number());
    }
  }
  at_place(field.path(), [&] { distribution.validate(); });
  return distribution;
}

void read_values(const Field& field, const ModelDescription& model, PosteriorOptions& options) {
  for (const ParameterDescription& parameter : model.parameters) {
    if (const auto value = field.find(parameter.name))
      options.values[parameter.name] = value->numbers();
  }
}

DateSource read_date_source(const Field& field, const std::filesystem::path& folder) {
  if (field.is_string()) return {field.file_in(folder)};
  field.require_keys_among({"path", "text", "pattern", "ago"});
  DateSource source;
  if (const auto path = field.find("path")) source.path = path->file_in(folder);
  if (const auto text = field.find("text")) source.text = text->string();
  if (const auto pattern = field.find("pattern")) source.pattern = pattern->string();
  if (const auto ago = field.find("ago")) source.are_ages = ago->boolean();
  if (std::ranges::count(
          std::array{source.path.has_value(), source.text.has_value(), source.pattern.has_value()},
          true) != 1) {
    fail("{} needs either the key 'path' or 'pattern' or 'text'", field.path());
  }
  return source;
}

void read_clock(const Field& field, const std::filesystem::path& folder, Job& job) {
  const std::vector<ModelDescription> all = describe_models({ModelKind::kClock});
  field.require_keys_among(keys_of(all, {"model", "dates"}));
  const auto name = field.find("model");
  const ModelDescription model = name ? chosen_model(*name, ModelKind::kClock) : all[0];
  job.posterior.clock = Clock{model.name};
  read_values(field, model, job.posterior);
  for (const ModelDescription& other : all) {
    for (const std::string& key : keys_of({other}, {})) {
      if (!field.find(key) || job.posterior.values.contains(key)) continue;
      fail("{} needs the model {}", field.at(key).path(), other.name);
    }
  }

  if (const auto dates = field.find("dates")) job.dates = read_date_source(*dates, folder);
}

void read_tree_prior(const Field& field, PosteriorOptions& options) {
  field.require_object();
  const ModelDescription model = chosen_model(field.at("model"), ModelKind::kTreePrior);
  field.require_keys_among(keys_of({model}, {"model"}));
  read_values(field, model, options);
  TreePrior& prior = options.tree_prior.emplace(TreePrior{model.name});
  for (const ParameterDescription& constant : model.constants) {
    if (const auto value = field.find(constant.name))
      prior.constants[constant.name] = value->number();
  }
}

Calibration read_calibration(const Field& field) {
  Calibration calibration{{}, read_distribution(field, {"tips"})};
  for (const Field& tip : field.at("tips").items()) calibration.tips.push_back(tip.string());
  return calibration;
}

}  // namespace

std::optional<Rooting> read_rooting(const std::optional<Field>& key, const Overrides& overrides) {
  if (!overrides.outgroup.empty()) return Rooting{Rooting::kOutgroup, overrides.outgroup};
  const std::optional<Field> field =
      overrides.root ? Field::of_flag("--root", *overrides.root) : key;
  if (!field) return std::nullopt;
  if (field->is_string())
    return Rooting{static_cast<Rooting::Kind>(field->choice({"best", "keep", "midpoint"}))};
  field->require_keys_among({"outgroup"});
  Rooting rooting{Rooting::kOutgroup};
  for (const Field& name : field->at("outgroup").items()) rooting.outgroup.push_back(name.string());
  return rooting;
}

void read_prior_keys(const Field& root, const std::filesystem::path& folder,
                     const Overrides& overrides, Job& job) {
  PosteriorOptions& options = job.posterior;
  if (const auto clock = root.find("clock")) read_clock(*clock, folder, job);
  if (overrides.dates) {
    if (!options.clock) options.clock.emplace();
    job.dates = {.path = Field::of_flag("--dates", *overrides.dates).file_in({}),
                 .are_ages = job.dates && job.dates->are_ages};
  }
  for (const char* key : {"tree_prior", "calibrations"}) {
    if (root.find(key) && !options.clock) fail("{} needs the key 'clock'", key);
  }
  if (const auto prior = root.find("tree_prior")) read_tree_prior(*prior, options);
  if (const auto priors = root.find("priors")) {
    for (const auto& [label, prior] : priors->members()) {
      options.priors.emplace_back(label, read_distribution(prior));
    }
  }
  if (const auto calibrations = root.find("calibrations")) {
    for (const Field& item : calibrations->items()) {
      options.calibrations.push_back(read_calibration(item));
    }
  }
  if (const auto parameters = root.find("parameters")) {
    for (const auto& [name, value] : parameters->members()) {
      options.values[name] = value.numbers();
    }
  }
  if (const auto fixed = root.find("fixed")) {
    for (const Field& name : fixed->items()) options.fixed.push_back(name.string());
  }
}

}  // namespace felsen::job
