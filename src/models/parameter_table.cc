#include "src/models/parameter_table.h"

#include <algorithm>
#include <cmath>

#include "src/support/fail.h"

namespace felsen {

bool ParameterTable::Row::allows(std::span<const double> others) const {
  Interval range = range_of(domain) & computable;
  if (domain == Domain::kPositive || domain == Domain::kFraction) {
    range.low = std::max(range.low, std::numeric_limits<double>::denorm_min());
  }
  range.high =
      std::min(range.high, domain == Domain::kProportion ? std::nextafter(1.0, 0.0)
                                                         : std::numeric_limits<double>::max());
  return std::ranges::all_of(others, [&](double x) { return range.contains(x); });
}

ParameterTable::Row& ParameterTable::add(Declaration declaration) {
  std::vector<double> values = declaration.defaults;
  add(Row{std::move(declaration), std::move(values)});
  return rows_.back();
}

void ParameterTable::add(Row row) {
  positions_.emplace(row.name, rows_.size());
  rows_.push_back(std::move(row));
}

std::size_t ParameterTable::add(Row row, std::size_t partition, std::string_view partition_name,
                                const std::vector<std::string>& linked) {
  const auto is_linked = [&](const std::string& name) {
    return std::ranges::count(linked, name) > 0;
  };
  if (!is_linked(row.partner)) row.partner = qualified_name(partition_name, row.partner);
  if (!is_linked(row.name)) {
    row.name = qualified_name(partition_name, row.name);
    row.partition = partition;
  } else if (const auto first = positions_.find(row.name); first != positions_.end()) {
    const Row& shared = rows_[first->second];
    if (shared.values.size() != row.values.size()) {
      fail("the linked {} has {} entries here, and {} in an earlier partition", row.name,
           row.values.size(), shared.values.size());
    }
    if (shared.limits.low != row.limits.low || shared.limits.high != row.limits.high) {
      fail("the linked {} must be from {} to {} here, and from {} to {} in an earlier partition",
           row.name, std::max(row.limits.low, 0.0), row.limits.high,
           std::max(shared.limits.low, 0.0), shared.limits.high);
    }
    return first->second;
  }
  add(std::move(row));
  return size() - 1;
}

void ParameterTable::give(std::string_view name, std::span<const double> values) {
  const auto found = positions_.find(name);
  Row& row = rows_[found != positions_.end() ? found->second : parameters().select(name).position];
  Parameter checked{row.name, row.values, row.domain, row.is_list};
  assign(checked, values);
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (row.limits.contains(values[i])) continue;
    const bool is_low = values[i] < row.limits.low;
    fail("{} must be at {} {} in this model, and is {}", checked.label(i),
         is_low ? "least" : "most", is_low ? row.limits.low : row.limits.high, values[i]);
  }
  row.values = std::move(checked.values);
  row.is_given = true;
}

std::optional<std::size_t> ParameterTable::first_with(Role role) const {
  const auto found = std::ranges::find(rows_, role, &Row::role);
  if (found == rows_.end()) return std::nullopt;
  return found - rows_.begin();
}

std::size_t ParameterTable::partner_of(std::size_t position) const {
  return positions_.at(rows_[position].partner);
}

Parameters ParameterTable::parameters() const {
  Parameters all;
  for (const Row& row : rows_)
    all.list().push_back({row.name, row.values, row.domain, row.is_list});
  return all;
}

std::string qualified_name(std::string_view partition, std::string_view name) {
  return partition.empty() ? std::string(name) : fmt::format("{}.{}", partition, name);
}

void assign(Parameter& parameter, std::span<const double> values) {
  if (const std::size_t size = parameter.values.size(); values.size() != size) {
    fail("{} must be {} number{} here, and is {}", parameter.name, size, size == 1 ? "" : "s",
         values.size());
  }
  std::ranges::copy(values, parameter.values.begin());
  parameter.validate();
}

Interval range_of(Domain domain) {
  if (domain == Domain::kReal) return {};
  return {0, domain == Domain::kProportion || domain == Domain::kFraction ? 1 : kInfinity};
}

}  // namespace felsen
