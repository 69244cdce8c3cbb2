#include "src/phylo/encoder.h"

#include <algorithm>
#include <bit>

#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

constexpr std::uint16_t kUnseen = 0xFFFF;
constexpr std::uint16_t kStop = 0xFFFE;

std::string hint_for(char c, const Alphabet& alphabet) {
  const bool is_nucleotide = alphabet.type == DataType::kDna || alphabet.type == DataType::kCodon;
  if (is_nucleotide && kAminoAcids.find(to_upper(c)) != std::string_view::npos) {
    return "; protein needs a protein model, such as LG";
  }
  if (c == '.') return "; a dot may mean a gap or the first sequence's state, so write that out";
  if (alphabet.type == DataType::kStandard) return " with the states " + alphabet.symbols;
  return "";
}

}  // namespace

Encoder::Encoder(const Alignment& alignment, const Alphabet& alphabet,
                 std::vector<std::size_t> columns)
    : alignment_(alignment),
      alphabet_(alphabet),
      columns_(std::move(columns)),
      states_(alphabet.states()),
      letters_(character_table(alphabet, alignment)),
      site_count_(columns_.empty() ? alignment.length() : columns_.size()),
      known_(std::size_t{1} << 12U, kUnseen) {
  if (!columns_.empty() && std::ranges::max(columns_) >= alignment.length()) {
    fail("{}: there is no column {}", alignment.source, std::ranges::max(columns_) + 1);
  }
  if (alphabet.type != DataType::kCodon) return;
  if (site_count_ % 3 != 0) {
    fail("{}: {} nucleotides are not a whole number of codons", alignment.source, site_count_);
  }
  site_count_ /= 3;
}

StateSet Encoder::letter_at(const Sequence& sequence, std::size_t i) const {
  const auto byte = static_cast<unsigned char>(sequence.characters[column(i)]);
  if (letters_[byte] != 0) return letters_[byte];
  const std::string text = spelled(static_cast<char>(byte), alignment_);
  fail("{}: the sequence {} has {} at site {}, which is not a character of {} data{}",
       place_in(alignment_.source, sequence.line), shown(sequence.name), shown(text), column(i) + 1,
       name_of(alphabet_.type), hint_for(text[0], alphabet_));
}

StateSet Encoder::codon_at(const Sequence& sequence, std::size_t site) const {
  StateSet matches = all_states(states_.size());
  for (std::size_t k = 0; k < 3; ++k) {
    const StateSet allowed = letter_at(sequence, 3 * site + k);
    if (alphabet_.ambiguity_is_missing && !std::has_single_bit(allowed)) {
      return all_states(states_.size());
    }
    for (std::size_t state = 0; state < states_.size(); ++state) {
      if ((allowed >> kNucleotides.find(states_[state][k]) & 1U) == 0) {
        matches &= ~(StateSet{1} << state);
      }
    }
  }
  return matches;
}

void Encoder::require_final(const Sequence& sequence, std::size_t site) const {
  for (std::size_t i = 3 * (site + 1); i < 3 * site_count_; ++i) {
    if (std::string_view("-?~!*").find(sequence.characters[column(i)]) != std::string_view::npos)
      continue;
    std::string text;
    for (std::size_t k = 0; k < 3; ++k) text += sequence.characters[column(3 * site + k)];
    fail("{}: the sequence {} has the stop codon {} at site {} (codon {}), in genetic code {}",
         place_in(alignment_.source, sequence.line), shown(sequence.name), shown(text),
         column(3 * site) + 1, site + 1, alphabet_.genetic_code);
  }
}

std::uint16_t Encoder::code_for(StateSet set) {
  if (alphabet_.ambiguity_is_missing && !std::has_single_bit(set)) set = all_states(states_.size());
  const auto code = std::ranges::find(state_sets_, set) - state_sets_.begin();
  if (code == std::ssize(state_sets_)) state_sets_.push_back(set);
  return static_cast<std::uint16_t>(code);
}

void Encoder::encode(const Sequence& sequence, std::span<std::uint16_t> codes) {
  if (alphabet_.type == DataType::kCodon) {
    for (std::size_t site = 0; site < site_count_; ++site) {
      std::size_t key = 0;
      for (std::size_t k = 0; k < 3; ++k) key = key << 4U | letter_at(sequence, 3 * site + k);
      if (known_[key] == kUnseen) {
        const StateSet matches = codon_at(sequence, site);
        known_[key] = matches == 0 ? kStop : code_for(matches);
      }
      codes[site] = known_[key];
      if (codes[site] != kStop) continue;
      require_final(sequence, site);
      codes[site] = code_for(all_states(states_.size()));
      with_final_stop_.insert(sequence.name);
    }
    return;
  }
  for (std::size_t site = 0; site < site_count_; ++site) {
    const auto key = static_cast<unsigned char>(sequence.characters[column(site)]);
    if (known_[key] == kUnseen) known_[key] = code_for(letter_at(sequence, site));
    codes[site] = known_[key];
  }
}

}  // namespace felsen
