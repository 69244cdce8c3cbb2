// The substitution models that have names.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "felsen/model.h"

namespace felsen {

/// How a family's rates depend on its parameters.
enum class Exchange : std::uint8_t {
  kEqual,
  kOneKappa,
  kTwoKappas,
  kReversible,
  kUnrestricted,
  kPublished,
  kCodonChanges,
};

struct Family {
  std::string_view name;
  /// Parted by spaces.
  std::string_view aliases;
  Exchange exchange;
  /// What it reads if nothing else is said.
  DataType type;
  Frequencies frequencies;
  /// Whether it serves every alphabet.
  bool is_generic = false;
  /// For a family whose frequencies are always equal: the one that frees them, if any.
  std::string_view with_frequencies;

  bool has_fixed_frequencies() const {
    return frequencies == Frequencies::kEqual || exchange == Exchange::kUnrestricted;
  }
};

/// By name or alias, in any case. Null if there is none.
const Family* find_family(std::string_view name);

/// The family of a name, or of the path of a PAML file. Throws `InputError` for anything else.
const Family& family_of(const Model& model);

}  // namespace felsen
