// The named, constrained numbers that a likelihood depends on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "felsen/ad/value.h"

#pragma GCC visibility push(default)
namespace felsen {

enum class Domain : std::uint8_t {
  kNonNegative,
  kPositive,
  /// From 0 up to, and without, 1.
  kProportion,
  /// Not negative, with a sum within 1% of 1. The likelihood divides by the sum.
  kSimplex,
  /// Above 0, up to 1.
  kFraction,
  kReal,
};

struct Parameter {
  std::string name;
  std::vector<double> values;
  Domain domain = Domain::kNonNegative;
  /// Whether it is a list, even if of one entry.
  bool is_list = false;
  /// The entries that derivatives leave out. Empty means none.
  std::vector<bool> fixed;

  bool is_fixed(std::size_t entry) const { return !fixed.empty() && fixed[entry]; }
  /// Whether some entry is not fixed.
  bool is_free() const;
  /// `kappa`, or `rates[2]`.
  std::string label(std::size_t entry) const;
  /// Throws `InputError` if a value lies outside the domain.
  void validate() const;
};

/// Parameters in a fixed order. Derivatives come in the same form.
class Parameters {
 public:
  Parameters() = default;
  explicit Parameters(std::vector<Parameter> list) : list_(std::move(list)) {}

  /// The values of the named parameter. Throws `InputError` if there is none.
  std::vector<double>& operator[](std::string_view name);
  const std::vector<double>& operator[](std::string_view name) const;
  const Parameter* find(std::string_view name) const;

  /// Some entries of the parameter that has this position in `list`.
  struct Selection {
    std::size_t position;
    std::size_t first;
    std::size_t count;
  };
  /// A parameter, or one entry such as `rates[5]`. Throws `InputError` if there is none.
  Selection select(std::string_view label) const;
  /// Fixes what the label selects.
  void fix(std::string_view label);

  /// All entries of all parameters in turn, fixed or not.
  std::vector<double> entries() const;
  /// The inverse. Throws `InputError` if they are too few or too many.
  void set_entries(std::span<const double> entries);
  /// The same two for the entries that are not fixed.
  std::vector<double> free_entries() const;
  void set_free_entries(std::span<const double> entries);
  /// One vector for each parameter, as functions in the differentiation framework take them.
  ad::Values tensors() const;

  std::vector<Parameter>& list() { return list_; }
  const std::vector<Parameter>& list() const { return list_; }

 private:
  std::size_t position_of(std::string_view name) const;

  std::vector<Parameter> list_;
};

}  // namespace felsen
#pragma GCC visibility pop
