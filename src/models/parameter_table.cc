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

void ParameterTable::add(Row row, std::size_t partition, std::string_view partition_name) {
  row.name = qualified_name(partition_name, row.name);
  row.partner = qualified_name(partition_name, row.partner);
  row.partition = partition;
  add(std::move(row));
}

void ParameterTable::give(std::string_view name, std::span<const double> values) {
  const auto found = positions_.find(name);
  Row& row = rows_[found != positions_.end() ? found->second : parameters().select(name).position];
  Parameter checked{row.name, row.values, row.domain, row.is_list};
  assign(checked, values);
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
