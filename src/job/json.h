// Writing numbers and users' text as JSON.
#pragma once

#include <cmath>
#include <nlohmann/json.hpp>
#include <span>
#include <string>
#include <string_view>

#include "felsen/parameters.h"
#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen::job {

using Json = nlohmann::ordered_json;

/// Throws `InputError` unless `x` is finite.
inline Json number_json(double x, std::string_view key) {
  if (!std::isfinite(x)) fail("{} is beyond the range of numbers at these values", key);
  return x + 0.0;  // Minus zero is zero.
}

inline Json numbers_json(std::span<const double> numbers, std::string_view key) {
  Json list = Json::array();
  for (const double x : numbers) list.push_back(number_json(x, key));
  return list;
}

/// `values`, which has one entry for each of the parameter's, as a list or alone.
inline Json shaped_like(const Parameter& parameter, Json values) {
  return parameter.is_list ? std::move(values) : values[0];
}

inline Json parameters_json(const Parameters& parameters, const std::string& key) {
  Json object = Json::object();
  for (const Parameter& parameter : parameters.list()) {
    object[to_utf8(parameter.name)] =
        shaped_like(parameter, numbers_json(parameter.values, key + "." + parameter.name));
  }
  return object;
}

}  // namespace felsen::job
