// What the file of a clock provides.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "src/models/declaration.h"

namespace felsen {

/// What the parameters of a clock or a tree prior may depend on.
struct TimeContext {
  std::size_t branches = 1;
  /// How many values the user gave for a parameter, if any.
  std::function<std::optional<std::size_t>(const std::string&)> size_of;
  /// Whether the user gave it values or a prior.
  std::function<bool(const std::string&)> is_mentioned;
};

/// A clock on one tree. Its functions take a vector for each parameter.
struct ClockRates {
  /// The first is the clock rate.
  std::vector<Declaration> parameters;
  /// Substitutions per unit of time: one rate, or one per branch.
  std::function<ad::Value(const ad::Values&)> rates;
  /// Optional: the density of those rates.
  std::function<ad::Value(const ad::Values&)> log_density;
};

struct ClockModel {
  std::string name;
  std::string summary;
  std::function<ClockRates(const TimeContext&)> make;
};

Declaration declare_clock_rate();

}  // namespace felsen
