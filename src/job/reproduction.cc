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

  /// A model may begin with the path of a matrix.
  void model_in(Json& object) const {
    if (!object.contains("model")) return;
    Json& name = object["model"].is_object() ? object["model"]["substitution"] : object["model"];
    if (!name.is_string()) return;
    const std::string text = name;
    if (fs::is_regular_file(from / text) ||
        fs::is_regular_file(from / text.substr(0, text.find('+')))) {
      name = (fs::proximate(from, to) / text).string();
    }
  }

  fs::path from;
  fs::path to;
};

}  // namespace

std::string reproduction(const Job& job, const Parameters& values, const fs::path& tree_file) {
  Json root = Json::parse(job.text, nullptr, true, /*ignore_comments=*/true);
  const fs::path destination = fs::absolute(tree_file).parent_path();
  const Move keys{fs::current_path() / job.folder, destination};
  const Move flags{fs::current_path(), destination};

  if (root.contains("alignment")) {
    root["alignment"].is_object() ? keys.path_at(root["alignment"], "path")
                                  : keys.path(root["alignment"]);
  }
  if (job.overrides.alignment) {
    if (root["alignment"].is_object()) root["alignment"].erase("sequences");
    Json& path = root["alignment"].is_object() ? root["alignment"]["path"] : root["alignment"];
    flags.path(path = *job.overrides.alignment);
  }
  if (job.overrides.model) root["model"] = *job.overrides.model;
  (job.overrides.model ? flags : keys).model_in(root);
  keys.path_at(root, "partitions");
  if (root.contains("partitions") && root["partitions"].is_array()) {
    for (Json& partition : root["partitions"]) keys.model_in(partition);
  }
  if (root.contains("clock")) keys.path_at(root["clock"], "dates");

  if (!job.overrides.outputs.empty()) root["outputs"] = job.overrides.outputs;
  if (job.overrides.engine) root["engine"] = *job.overrides.engine;
  root.erase("$schema");
  root["format"] = kFormat;
  root["tree"] = tree_file.filename().string();
  root["parameters"] = parameters_json(values, "parameters");
  root["parameters"].erase(values.list()[0].name);
  return root.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace felsen::job
