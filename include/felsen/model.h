// Substitution models by name. docs/models.md gives their conventions.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "felsen/alignment.h"

#pragma GCC visibility push(default)
namespace felsen {

enum class Frequencies : std::uint8_t {
  /// The usual ones for the model; or a parameter, if `Model::values` has them.
  kDefault,
  kEqual,
  /// Counted from the unambiguous characters.
  kEmpirical,
  /// A parameter that starts at the empirical values.
  kEstimate,
  /// Those published with a protein matrix.
  kModel,
  kF1x4,
  kF3x4,
};

enum class RateVariation : std::uint8_t { kNone, kGamma, kGammaMedian, kWeibull, kFree };

struct Model {
  /// A name such as `HKY` or `LG`, in any case and with its usual aliases, or a PAML file's path.
  std::string substitution = "JC";
  Frequencies frequencies = Frequencies::kDefault;
  RateVariation rate_variation = RateVariation::kNone;
  int categories = 4;
  /// Whether some sites are invariable. It is implied by a value for `invariant`.
  bool has_invariant = false;
  /// Whether to condition on sites being variable (Lewis 2001).
  bool has_lewis_correction = false;
  /// By parameter name, as `describe_models` lists them. One that is left out takes a default.
  std::map<std::string, std::vector<double>> values;
  /// The values that a model string gave in braces, which estimation should leave alone.
  std::set<std::string> held;
  /// The number of states, where the name of the model says it, as in `MULTI5_MK`.
  std::optional<int> state_count;
  /// Whether `invariant` is held at the share of the columns that are constant.
  bool counts_invariant = false;
  /// How many constant sites were left out of the alignment: of each state or, if it is one number,
  /// of states that are not known (Leaché et al. 2015).
  std::vector<double> constant_sites;
  /// For GY94: how omega varies, by PAML's name, such as `M8` or `A`. Empty means `M0`.
  std::string selection;
  /// For the selection `branch`, unless `omega` is given: that of its trees.
  int highest_mark = 1;
  /// Constant frequencies for each class of sites: `C10` to `C60`, or else a list. Frequencies that
  /// are set as well make one more class, the first.
  std::string profile_set;
  std::vector<std::vector<double>> profiles;

  /// Reads a string as RAxML-NG and IQ-TREE write them, such as `HKY{2.0}+F+G4{0.5}`.
  /// A PAML file is looked for relative to `folder`. Throws `InputError`.
  static Model parse(std::string_view text, const std::filesystem::path& folder = {});

  /// Such as `GTR+FO+I+G4`, without any values.
  std::string name() const;
  /// Whether it is `auto`, which leaves the choice to a search.
  bool is_to_be_chosen() const;
  bool has_invariant_sites() const;

  /// Sets `frequencies`, and drops any values for them.
  void set_frequencies(Frequencies method);

  /// The alphabet in which this model reads `alignment`. Throws if the file declared another.
  Alphabet alphabet_for(const Alignment& alignment, const Warn& warn = {}) const;
};

/// Frequencies that sum to 1, from what `count_states` gives: in proportion or, for `kF1x4` and
/// `kF3x4`, as products of the nucleotides' frequencies. For `kEqual`, or without any count, they
/// are equal. Throws `InputError`.
std::vector<double> state_frequencies(std::vector<double> counts, Frequencies method,
                                      const Alphabet& alphabet);

}  // namespace felsen
#pragma GCC visibility pop
