#include "src/job/search_keys.h"

#include "src/support/limits.h"
#include "src/support/strings.h"

namespace felsen::job {

TreeSource read_tree_source(const Field& field, const std::filesystem::path& folder) {
  const std::string text = field.string();
  std::error_code ignored;
  const bool is_text =
      trimmed(text).ends_with(';') ||
      (trimmed(text).starts_with('(') && !std::filesystem::exists(folder / text, ignored));
  return {is_text ? text : field.file_in(folder).string(), is_text};
}

SearchKeys read_search(const std::optional<Field>& search, const std::filesystem::path& folder,
                       const Overrides& overrides) {
  if (search) search->require_keys_among({"starts", "bootstrap", "constraint", "outgroup"});
  const auto setting = [&](const std::string& key, const std::optional<std::string>& flag = {}) {
    if (flag) return std::optional(Field::of_flag("--" + key, *flag, key != "constraint"));
    return search ? search->find(key) : std::nullopt;
  };
  SearchKeys keys{.outgroup = overrides.outgroup};
  if (const auto starts = setting("starts", overrides.starts)) {
    keys.starts = starts->integer(1, limits::kClimbs);
  }
  if (const auto replicates = setting("bootstrap", overrides.bootstrap)) {
    keys.bootstrap = replicates->integer(0, limits::kClimbs);
  }
  if (const auto tree = setting("constraint", overrides.constraint)) {
    keys.constraint = read_tree_source(*tree, overrides.constraint ? "" : folder);
  }
  if (const auto outgroup = setting("outgroup"); outgroup && keys.outgroup.empty()) {
    for (const Field& name : outgroup->items()) keys.outgroup.push_back(name.string());
  }
  return keys;
}

}  // namespace felsen::job
