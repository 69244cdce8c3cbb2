// From the characters of sequences to codes for sets of states.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <vector>

#include "src/phylo/alphabet.h"

namespace felsen {

class Encoder {
 public:
  /// `columns` is as for `SitePatterns`.
  Encoder(const Alignment& alignment, const Alphabet& alphabet, std::vector<std::size_t> columns);

  std::size_t site_count() const { return site_count_; }
  /// Writes a code for each site of a sequence. Throws `InputError` for one that is no state.
  void encode(const Sequence& sequence, std::span<std::uint16_t> codes);
  /// What each code so far stands for.
  const std::vector<StateSet>& state_sets() const { return state_sets_; }
  /// The sequences that ended in a stop codon, which is read as missing data.
  const std::set<std::string>& with_final_stop() const { return with_final_stop_; }

 private:
  std::size_t column(std::size_t i) const { return columns_.empty() ? i : columns_[i]; }
  StateSet letter_at(const Sequence& sequence, std::size_t i) const;
  /// None for a stop.
  StateSet codon_at(const Sequence& sequence, std::size_t site) const;
  void require_final(const Sequence& sequence, std::size_t site) const;
  std::uint16_t code_for(StateSet set);

  const Alignment& alignment_;
  const Alphabet& alphabet_;
  std::vector<std::size_t> columns_;
  std::vector<std::string> states_;
  std::array<StateSet, 256> letters_;
  std::size_t site_count_;
  /// By character or, for codons, by the three sets of nucleotides.
  std::vector<std::uint16_t> known_;
  std::vector<StateSet> state_sets_;
  std::set<std::string> with_final_stop_;
};

}  // namespace felsen
