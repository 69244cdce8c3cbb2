// The models that have names, and the parameters that each declares.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "felsen/parameters.h"
#include "felsen/priors.h"

#pragma GCC visibility push(default)
namespace felsen {

struct ParameterDescription {
  std::string name;
  std::string meaning;
  Domain domain;
  bool is_list;
  /// What `sample` assumes if nothing else is said.
  std::optional<Distribution> prior;
  /// Words that a job may give in place of numbers.
  std::vector<std::string> words;
};

enum class ModelKind : std::uint8_t {
  kSubstitution,
  /// In the order of `RateVariation`.
  kRateVariation,
  /// What any model may have as well, such as invariant sites.
  kAddition,
  kClock,
  kTreePrior,
  /// How the omega of GY94 varies.
  kSelection,
};

struct ModelDescription {
  ModelKind kind;
  std::string name;
  std::vector<std::string> aliases;
  std::string summary;
  std::vector<ParameterDescription> parameters;
  /// The numbers that must be given, and are not estimated.
  std::vector<ParameterDescription> constants;
};

/// The models of these kinds.
std::vector<ModelDescription> describe_models(const std::vector<ModelKind>& kinds);

}  // namespace felsen
#pragma GCC visibility pop
