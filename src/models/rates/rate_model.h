// What the file of a model of the sites' rates provides.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "src/models/substitution/substitution_model.h"

namespace felsen {

struct RateModel {
  std::string name;
  std::string summary;
  /// How a model string has it, in upper case, with `#` for an optional number of categories.
  std::vector<std::string> spellings;
  /// For a number of categories. A list has an entry for each.
  std::function<std::vector<Declaration>(int)> declare;
  /// Splits the classes of a process into that many categories of mean rate 1, given a vector for
  /// each parameter.
  std::function<SubstitutionProcess(const SubstitutionProcess&, const ad::Values&, int)> apply;
  /// What the lists mean that a model string has in braces. It may set the number of categories.
  std::function<NamedNumbers(std::vector<std::vector<double>>, std::optional<int>&)> read_braces;
};

/// A model of equally probable categories, whose rates depend on one `shape`.
RateModel shape_model(std::string name, std::string summary, std::vector<std::string> spellings,
                      std::function<ad::Value(const ad::Value& shape, int categories)> rates,
                      Interval computable = {});

}  // namespace felsen
