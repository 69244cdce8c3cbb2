// Aligned sequences, as text and as states.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "felsen/error.h"

#pragma GCC visibility push(default)
namespace felsen {

enum class DataType : std::uint8_t { kDna, kProtein, kCodon, kBinary, kStandard };

struct Sequence {
  std::string name;
  std::string characters;
  /// Where it starts in its file, for messages. Zero if it has none.
  std::size_t line = 0;
};

struct Alignment {
  std::vector<Sequence> sequences;
  /// The file or key that it came from, for messages.
  std::string source = "the alignment";
  /// What the file declared.
  std::optional<DataType> type;
  /// The symbols of standard data, in the order of their states, if the file declared them.
  std::string symbols;
  /// The character 128 + `i` stands for any of `state_sets[i]`, which NEXUS writes as `{01}`.
  std::vector<std::string> state_sets;

  std::size_t length() const { return sequences.empty() ? 0 : sequences[0].characters.size(); }
  std::vector<std::string> names() const;
  /// Throws `InputError` unless there are sequences, with distinct names and one length above zero.
  void validate() const;
};

/// How characters are read as states.
struct Alphabet {
  DataType type = DataType::kDna;
  /// For codons: the NCBI number.
  int genetic_code = 1;
  /// For standard data: one character per state. `standard` makes the usual ones.
  std::string symbols;
  /// Whether an ambiguity code stands for all states, as in BEAST, and not for its own set.
  bool ambiguity_is_missing = false;

  /// The states 0 to 9, then A to Z.
  static Alphabet standard(int state_count);

  /// Each state as it is written, in the order of rate matrices and frequencies.
  std::vector<std::string> states() const;
};

struct SenseCodon {
  std::string letters;
  char amino_acid;
};

/// The codons of an NCBI genetic code that are not stops, in alphabetical order. Throws
/// `InputError` for an unknown code.
std::vector<SenseCodon> sense_codons(int genetic_code);

struct [[gnu::visibility("hidden")]] PatternData;

/// The distinct columns of an alignment, with their counts. Copies share the data.
class SitePatterns {
 public:
  /// Compresses the sequences that match `taxa`, in that order, and warns of the others.
  /// `columns` picks columns, from 0; empty means all. Throws `InputError`.
  SitePatterns(const Alignment& alignment, const Alphabet& alphabet, std::vector<std::string> taxa,
               const std::vector<std::size_t>& columns = {}, const Warn& warn = {});

  /// From `[taxon][pattern][state]`: the likelihood, at any scale, of what was observed if the
  /// taxon has that state. Each pattern is one site, which counts by its weight; one of weight zero
  /// is read as missing data. Two, 4, 20 and 61 states are binary, DNA, protein and codons, and
  /// other counts up to 64 are standard data. A taxon may have up to 65,535 different lists of
  /// partials. Throws `InputError`.
  static SitePatterns from_partials(int state_count, std::vector<std::string> taxa,
                                    std::span<const double> partials, std::vector<double> weights);

  const Alphabet& alphabet() const;
  int state_count() const;
  const std::vector<std::string>& taxa() const;

  /// The number of patterns. They are in the order of their first sites.
  std::size_t size() const { return weights().size(); }
  /// How many sites have each pattern.
  const std::vector<double>& weights() const;
  /// The pattern of each site, a site being three columns for codons.
  const std::vector<std::uint32_t>& pattern_of_site() const;
  /// The first column of a site in the alignment, counted from 1.
  std::size_t site_number(std::size_t site) const;
  /// One for each state, with the largest scaled to 1. From sequences the others are 1 or 0.
  /// The taxon and the pattern must exist.
  std::span<const double> partials(std::size_t taxon, std::size_t pattern) const;

 private:
  friend struct PatternData;
  explicit SitePatterns(std::shared_ptr<const PatternData> data) : data_(std::move(data)) {}

  std::shared_ptr<const PatternData> data_;
};

/// How often each state is shown without ambiguity, over all taxa and sites.
std::vector<double> count_states(const SitePatterns& patterns);

}  // namespace felsen
#pragma GCC visibility pop
