// The table of parameters: each one's declaration, with its place and value in one analysis.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "src/models/declaration.h"

namespace felsen {

/// A parameter's *position* is its row here, in `Parameters` and in lists of tensors.
class ParameterTable {
 public:
  struct Row : Declaration {
    std::vector<double> values;
    /// Whether the values are the user's or the data's, and not the defaults.
    bool is_given = false;
    /// Whether estimation leaves it alone, as it does what a model string has in braces.
    bool is_held = false;
    /// Of the model that declared it, unless all partitions share it.
    std::optional<std::size_t> partition;

    /// Whether the model can be computed there. A simplex may have any sum.
    bool allows(std::span<const double> others) const;
  };

  /// With its defaults as its values.
  Row& add(Declaration declaration);
  void add(Row row);
  /// Adds a row of a partition's table, with the partition's name before its own, and returns its
  /// position. One that is `linked` keeps its name, and is added only once.
  std::size_t add(Row row, std::size_t partition, std::string_view partition_name,
                  const std::vector<std::string>& linked);
  /// Throws `InputError` unless there is such a parameter, and the values suit it.
  void give(std::string_view name, std::span<const double> values);

  const std::vector<Row>& rows() const { return rows_; }
  const Row& operator[](std::size_t position) const { return rows_[position]; }
  std::size_t size() const { return rows_.size(); }
  bool contains(std::string_view name) const { return positions_.contains(name); }
  std::optional<std::size_t> first_with(Role role) const;
  std::size_t partner_of(std::size_t position) const;

  Parameters parameters() const;

 private:
  std::vector<Row> rows_;
  std::map<std::string, std::size_t, std::less<>> positions_;
};

/// `NAME.kappa`, or `kappa` for a partition without a name.
std::string qualified_name(std::string_view partition, std::string_view name);

/// Throws `InputError` unless `values` are as many as the parameter's, and within its domain.
void assign(Parameter& parameter, std::span<const double> values);

/// The closure of a domain, for one entry.
Interval range_of(Domain domain);

}  // namespace felsen
