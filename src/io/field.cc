#include "src/io/field.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "src/support/limits.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

using nlohmann::json;

/// The library's message, without its code and its own account of the place.
std::string cause_of(const json::exception& error) {
  const std::string_view message = error.what();
  const std::size_t dash = message.find(" - ");
  const std::string_view cause =
      message.substr(dash == std::string_view::npos ? message.find("] ") + 2 : dash + 3);
  return std::string(cause.substr(0, 200));
}

}  // namespace

Field::Field(std::shared_ptr<const json> value, std::string path)
    : value_(std::move(value)), path_(std::move(path)) {}

Field Field::parse(Text& text) {
  const std::string content = text.read_all();
  std::vector<std::set<std::string>> keys;
  const auto watch = [&](int depth, json::parse_event_t event, const json& parsed) {
    if (depth > limits::kJsonDepth) {
      text.fail_at(0, "it is nested over {} deep", limits::kJsonDepth);
    }
    if (event == json::parse_event_t::object_start) keys.emplace_back();
    if (event == json::parse_event_t::object_end) keys.pop_back();
    if (event == json::parse_event_t::key &&
        !keys.back().insert(parsed.get<std::string>()).second) {
      text.fail_at(0, "the key {} occurs twice", shown(parsed.get<std::string>()));
    }
    return true;
  };
  try {
    return {
        std::make_shared<const json>(json::parse(content, watch, true, /*ignore_comments=*/true)),
        ""};
  } catch (const json::parse_error& error) {
    const std::string_view before = std::string_view(content).substr(0, error.byte - 1);
    text.fail_at(1 + std::ranges::count(before, '\n'), "it is not valid JSON: {}", cause_of(error));
  } catch (const json::exception& error) {
    text.fail_at(0, "it is not valid JSON: {}", cause_of(error));
  }
}

Field Field::of_flag(std::string flag, const std::string& text, bool may_be_number) {
  const std::optional<std::size_t> number = may_be_number ? parse_count(text) : std::nullopt;
  return {std::make_shared<const json>(number ? json(*number) : json(text)), std::move(flag)};
}

Field Field::child(const json& value, std::string path) const {
  return {{value_, &value}, std::move(path)};
}

Field Field::member(const std::string& key, const json& value) const {
  return child(value, path_.empty() ? key : path_ + "." + key);
}

void Field::require(bool is_right, const std::string& kind) const {
  if (is_right) return;
  const std::string found = value_->is_string() ? "the text " + shown(value_->get<std::string>())
                            : value_->is_primitive() ? value_->dump()
                            : is_list()              ? "a list"
                                                     : "an object";
  fail("{} must be {}, and is {}", subject(), kind, found);
}

bool Field::is_string() const { return value_->is_string(); }

bool Field::is_list() const { return value_->is_array(); }

std::string Field::string() const {
  require(is_string(), "text in quotes");
  return value_->get<std::string>();
}

std::filesystem::path Field::file_in(const std::filesystem::path& folder) const {
  const std::string text = string();
  if (text.empty() || text.find('\0') != std::string::npos) fail("{} is not a path", path_);
  return folder / text;
}

bool Field::boolean() const {
  require(value_->is_boolean(), "true or false");
  return value_->get<bool>();
}

double Field::number() const {
  require(value_->is_number(), "a number");
  return value_->get<double>();
}

std::uint64_t Field::integer(std::uint64_t least, std::uint64_t most) const {
  const double real = value_->is_number_float() ? number() : -1;
  const bool is_whole =
      value_->is_number_unsigned() || (real >= 0 && real < 0x1p53 && std::floor(real) == real);
  const std::uint64_t whole = is_whole ? value_->get<std::uint64_t>() : 0;
  require(is_whole && whole >= least && whole <= most,
          fmt::format("a whole number from {} to {}", least, most));
  return whole;
}

std::vector<double> Field::numbers() const {
  if (!is_list()) return {number()};
  std::vector<double> all;
  for (const Field& item : items()) all.push_back(item.number());
  return all;
}

std::vector<Field> Field::items() const {
  if (is_string()) return {*this};
  require(is_list(), "a list");
  std::vector<Field> all;
  for (const json& item : *value_) {
    all.push_back(child(item, fmt::format("{}[{}]", path_, all.size())));
  }
  return all;
}

std::vector<std::pair<std::string, Field>> Field::members() const {
  require_object();
  std::vector<std::pair<std::string, Field>> all;
  for (auto entry = value_->begin(); entry != value_->end(); ++entry) {
    all.emplace_back(entry.key(), member(entry.key(), *entry));
  }
  return all;
}

std::size_t Field::choice(const std::vector<std::string>& names) const {
  const std::string given = string();
  const auto found = std::ranges::find_if(
      names, [&](const auto& name) { return equal_ignoring_case(name, given); });
  if (found == names.end()) {
    fail("{} cannot be {}{}; it may be {}", subject(), shown(given), suggestion(given, names),
         join(names));
  }
  return found - names.begin();
}

void Field::require_object() const { require(value_->is_object(), "an object"); }

void Field::require_keys_among(const std::vector<std::string>& known) const {
  for (const auto& [key, value] : members()) {
    if (std::ranges::count(known, key) > 0) continue;
    fail("{} has the unknown key {}; the nearest is '{}'", subject(), shown(key),
         nearest(key, known));
  }
}

std::optional<Field> Field::find(const std::string& key) const {
  const auto entry = value_->find(key);
  if (entry == value_->end() || entry->is_null()) return std::nullopt;
  return member(key, *entry);
}

Field Field::at(const std::string& key) const {
  std::optional<Field> found = find(key);
  if (!found) fail("{} needs the key '{}'", subject(), key);
  return *std::move(found);
}

}  // namespace felsen
