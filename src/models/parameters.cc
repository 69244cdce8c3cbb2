#include "felsen/parameters.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "src/models/parameter_lists.h"
#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {

std::string qualified_name(std::string_view partition, std::string_view base) {
  return partition.empty() ? std::string(base) : fmt::format("{}.{}", partition, base);
}

std::string_view base_name(std::string_view name) { return name.substr(name.rfind('.') + 1); }

void assign(Parameter& parameter, std::span<const double> values) {
  if (const std::size_t size = parameter.values.size(); values.size() != size) {
    fail("{} must be {} number{} here, and is {}", parameter.name, size, size == 1 ? "" : "s",
         values.size());
  }
  std::ranges::copy(values, parameter.values.begin());
  parameter.validate();
}

ad::Values tensors_of(const std::vector<Parameter>& parameters) {
  ad::Values values;
  for (const Parameter& parameter : parameters) values.push_back(ad::tensor(parameter.values));
  return values;
}

bool Parameter::is_free() const {
  return fixed.empty() || std::ranges::find(fixed, false) != fixed.end();
}

std::string Parameter::label(std::size_t entry) const {
  return is_list ? fmt::format("{}[{}]", name, entry) : name;
}

void Parameter::validate() const {
  if (!fixed.empty() && fixed.size() != values.size()) {
    fail("{} has {} values, but {} flags for being fixed", name, values.size(), fixed.size());
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double x = values[i];
    if (!std::isfinite(x)) fail("{} is not a finite number", label(i));
    if (domain == Domain::kReal) continue;
    if ((domain == Domain::kPositive || domain == Domain::kFraction) && x <= 0) {
      fail("{} must be above 0, and is {}", label(i), x);
    }
    if (domain == Domain::kFraction && x > 1) fail("{} must be at most 1, and is {}", label(i), x);
    if (x < 0) fail("{} must not be negative, and is {}", label(i), x);
    if (domain == Domain::kProportion && x >= 1) fail("{} must be below 1, and is {}", label(i), x);
  }
  if (domain != Domain::kSimplex) return;
  const double total = std::accumulate(values.begin(), values.end(), 0.0);
  if (std::abs(total - 1) > 0.01 + 1e-12) fail("{} must sum to 1, and sum to {:.6g}", name, total);
}

const Parameter* Parameters::find(std::string_view name) const {
  const auto found = std::ranges::find(list_, name, &Parameter::name);
  return found == list_.end() ? nullptr : &*found;
}

std::size_t Parameters::position_of(std::string_view name) const {
  if (const Parameter* found = find(name)) return found - list_.data();
  std::vector<std::string> names;
  names.reserve(list_.size());
  for (const Parameter& parameter : list_) names.push_back(parameter.name);
  if (names.empty()) fail("there is no parameter {}", shown(name));
  fail("there is no parameter {}; the nearest is {}", shown(name), shown(nearest(name, names)));
}

std::vector<double>& Parameters::operator[](std::string_view name) {
  return list_[position_of(name)].values;
}

const std::vector<double>& Parameters::operator[](std::string_view name) const {
  return list_[position_of(name)].values;
}

Parameters::Selection Parameters::select(std::string_view label) const {
  const std::size_t bracket = label.rfind('[');
  const bool is_entry = label.ends_with(']') && bracket != std::string_view::npos;
  const std::size_t position = position_of(is_entry ? label.substr(0, bracket) : label);
  const std::size_t size = list_[position].values.size();
  if (!is_entry) return {position, 0, size};
  const auto entry = parse_count(label.substr(bracket + 1, label.size() - bracket - 2));
  if (!entry || *entry >= size) {
    fail("there is no {}: the entries of {} are numbered from 0 to {}", shown(label),
         list_[position].name, size - 1);
  }
  return {position, *entry, 1};
}

void Parameters::fix(std::string_view label) {
  const auto [position, first, count] = select(label);
  Parameter& parameter = list_[position];
  parameter.fixed.resize(parameter.values.size());
  for (std::size_t i = first; i < first + count; ++i) parameter.fixed[i] = true;
}

}  // namespace felsen
