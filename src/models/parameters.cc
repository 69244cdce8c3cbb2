#include "felsen/parameters.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {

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
  const std::string hint = suggestion(name, names);
  fail("there is no parameter {}{}", shown(name),
       hint.empty() && !names.empty() ? "; there are " + shown_list(names) : hint);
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

std::vector<double> Parameters::entries() const {
  std::vector<double> all;
  for (const Parameter& parameter : list_) {
    all.insert(all.end(), parameter.values.begin(), parameter.values.end());
  }
  return all;
}

void Parameters::set_entries(std::span<const double> entries) {
  std::size_t count = 0;
  for (const Parameter& parameter : list_) count += parameter.values.size();
  if (entries.size() != count)
    fail("the parameters have {} entries, not {}", count, entries.size());
  for (Parameter& parameter : list_) {
    std::ranges::copy(entries.first(parameter.values.size()), parameter.values.begin());
    entries = entries.subspan(parameter.values.size());
  }
}

std::vector<double> Parameters::free_entries() const {
  std::vector<double> free;
  for (const Parameter& parameter : list_) {
    for (std::size_t i = 0; i < parameter.values.size(); ++i) {
      if (!parameter.is_fixed(i)) free.push_back(parameter.values[i]);
    }
  }
  return free;
}

void Parameters::set_free_entries(std::span<const double> entries) {
  if (const std::size_t count = free_entries().size(); entries.size() != count) {
    fail("the parameters have {} free entries, not {}", count, entries.size());
  }
  auto next = entries.begin();
  for (Parameter& parameter : list_) {
    for (std::size_t i = 0; i < parameter.values.size(); ++i) {
      if (!parameter.is_fixed(i)) parameter.values[i] = *next++;
    }
  }
}

ad::Values Parameters::tensors() const {
  ad::Values all;
  for (const Parameter& parameter : list_) all.push_back(ad::tensor(parameter.values));
  return all;
}

}  // namespace felsen
