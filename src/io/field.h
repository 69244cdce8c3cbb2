// Reading JSON with messages that name the key.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "src/io/text.h"

namespace felsen {

/// A value in a JSON document, with the path to it. Each accessor throws an `InputError` if the
/// value is of another kind.
class Field {
 public:
  /// Comments are allowed. A key that occurs twice in one object is not.
  static Field parse(Text& text);
  /// The text of a flag, as a number if it is one and `may_be_number`.
  static Field of_flag(std::string flag, const std::string& text, bool may_be_number = false);

  const std::string& path() const { return path_; }
  bool is_string() const;
  bool is_list() const;

  std::string string() const;
  /// A path, which is relative to `folder`.
  std::filesystem::path file_in(const std::filesystem::path& folder) const;
  bool boolean() const;
  double number() const;
  std::uint64_t integer(std::uint64_t least, std::uint64_t most) const;
  /// A list of numbers, or one.
  std::vector<double> numbers() const;
  /// A list; a single string counts as a list of one.
  std::vector<Field> items() const;
  std::vector<std::pair<std::string, Field>> members() const;
  /// The position of this string among `names`, ignoring case.
  std::size_t choice(const std::vector<std::string>& names) const;

  void require_object() const;
  /// Throws for a key that is not `known`, and names the nearest that is.
  void require_keys_among(const std::vector<std::string>& known) const;
  /// A member that is null counts as left out.
  std::optional<Field> find(const std::string& key) const;
  Field at(const std::string& key) const;

 private:
  Field(std::shared_ptr<const nlohmann::json> value, std::string path);
  Field child(const nlohmann::json& value, std::string path) const;
  Field member(const std::string& key, const nlohmann::json& value) const;
  std::string subject() const { return path_.empty() ? "the job" : path_; }
  void require(bool is_right, const std::string& kind) const;

  std::shared_ptr<const nlohmann::json> value_;
  std::string path_;
};

}  // namespace felsen
