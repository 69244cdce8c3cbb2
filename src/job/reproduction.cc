#include "src/job/reproduction.h"

#include "src/job/json.h"

namespace felsen::job {
namespace {

namespace fs = std::filesystem;

/// Rewrites paths that were relative to one folder for another.
struct Move {
  void path(Json& value) const {
    if (!value.is_string() || fs::path(value.get<std::string>()).is_absolute()) return;
    value = (fs::proximate(from, to) / value.get<std::string>()).lexically_normal().string();
  }

  void path_at(Json& object, const char* key) const {
    if (object.contains(key)) path(object[key]);
  }

  void path_or_object(Json& value) const {
    value.is_object() ? path_at(value, "path") : path(value);
  }

  /// A model may begin with the path of a matrix, or have one in its first braces.
  void model(Json& value) const {
    Json& name = value.is_object() ? value["substitution"] : value;
    if (!name.is_string()) return;
    const std::string text = name;
    const std::size_t brace = text.find('{') + 1;
    for (const auto& [start, end] : {std::pair<std::size_t, std::size_t>(0, text.size()),
                                     {0, text.find('+')},
                                     {brace, text.find('}', brace)}}) {
      std::error_code ignored;
      if (!fs::is_regular_file(from / text.substr(start, end - start), ignored)) continue;
      name = text.substr(0, start) + (fs::proximate(from, to) / text.substr(start)).string();
      return;
    }
  }

  void model_in(Json& object) const {
    if (object.contains("model")) model(object["model"]);
  }

  fs::path from;
  fs::path to;
};

Json moved_job(const Job& job, const Parameters& values, const fs::path& tree_file) {
  Json root = Json::parse(job.text, nullptr, true, /*ignore_comments=*/true);
  const fs::path destination = fs::absolute(tree_file).parent_path();
  const Move keys{fs::current_path() / job.folder, destination};
  const Move flags{fs::current_path(), destination};

  if (root.contains("alignment")) keys.path_or_object(root["alignment"]);
  if (job.overrides.alignment) {
    for (const char* key : {"sequences", "text"}) {
      if (root["alignment"].is_object()) root["alignment"].erase(key);
    }
    Json& path = root["alignment"].is_object() ? root["alignment"]["path"] : root["alignment"];
    flags.path(path = *job.overrides.alignment);
  }
  if (job.overrides.model) root["model"] = *job.overrides.model;
  (job.overrides.model ? flags : keys).model_in(root);
  keys.path_at(root, "partitions");
  if (root.contains("partitions") && root["partitions"].is_array()) {
    for (Json& partition : root["partitions"]) keys.model_in(partition);
  }
  if (root.contains("partition_models")) {
    for (Json& model : root["partition_models"]) keys.model(model);
  }
  if (root.contains("clock") && root["clock"].contains("dates")) {
    keys.path_or_object(root["clock"]["dates"]);
  }

  if (job.overrides.dates) {
    Json& dates = root["clock"]["dates"] = {{"path", *job.overrides.dates},
                                            {"ago", job.dates.value().are_ages}};
    flags.path(dates["path"]);
  }

  if (!job.overrides.outputs.empty()) root["outputs"] = job.overrides.outputs;
  if (job.overrides.engine) root["engine"] = *job.overrides.engine;
  for (const char* key : {"$schema", "models", "search", "root"}) root.erase(key);
  root["format"] = kFormat;
  root["tree"] = tree_file.filename().string();
  root["parameters"] = parameters_json(values, "parameters");
  root["parameters"].erase(values.list()[0].name);
  return root;
}

void name_models(const Likelihood& likelihood, const std::vector<std::size_t>& chosen, Json& root) {
  // A partition file needs a model for those that name none, even if it is replaced.
  if (!root.contains("model") || root["model"].is_null()) root["model"] = "auto";
  for (const std::size_t i : chosen) {
    const Partition& own = likelihood.partitions()[i];
    (own.name.empty() ? root["model"] : root["partition_models"][to_utf8(own.name)]) =
        own.model.name();
  }
}

std::string text_of(const Json& root) {
  return root.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace

std::string reproduction(const Job& job, const Parameters& values, const fs::path& tree_file) {
  return text_of(moved_job(job, values, tree_file));
}

std::string reproduction(const Job& job, const Search& found, const fs::path& tree_file) {
  Json root = moved_job(job, found.fit.parameters, tree_file);
  name_models(found.fit.posterior.likelihood(), found.chosen, root);
  return text_of(root);
}

std::string reproduction(const Job& job, const Dating& dating, const fs::path& tree_file,
                         const fs::path& table) {
  Json root = moved_job(job, dating.posterior.parameters(), tree_file);
  name_models(dating.posterior.likelihood(), dating.defaulted, root);
  root["clock"]["dates"] = table.filename().string();
  root["tree_prior"]["model"] = dating.posterior.tree_prior().value();
  for (const auto& [name, value] : dating.posterior.constants()) root["tree_prior"][name] = value;
  return text_of(root);
}

}  // namespace felsen::job
