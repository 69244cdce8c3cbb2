// What the characters of each kind of data stand for.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "felsen/alignment.h"

namespace felsen {

/// Bit `i` allows state `i`.
using StateSet = std::uint64_t;

inline constexpr std::string_view kNucleotides = "ACGT";
inline constexpr std::string_view kAminoAcids = "ARNDCQEGHILKMFPSTWYV";
inline constexpr std::string_view kStandardSymbols = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
/// In an `Alignment`, characters from this one up stand for its `state_sets`.
inline constexpr unsigned kFirstSetCharacter = 128;

inline StateSet all_states(std::size_t count) { return ~StateSet{0} >> (64 - count); }

/// The states that a character of `alignment` lists, or null if it is an ordinary one.
inline const std::string* set_behind(char c, const Alignment& alignment) {
  const std::size_t set = static_cast<unsigned char>(c) - std::size_t{kFirstSetCharacter};
  return set < alignment.state_sets.size() ? &alignment.state_sets[set] : nullptr;
}

/// The character as NEXUS writes it.
inline std::string spelled(char c, const Alignment& alignment) {
  const std::string* set = set_behind(c, alignment);
  return set ? "{" + *set + "}" : std::string(1, c);
}

/// As the job format spells it.
std::string_view name_of(DataType type);

/// The states of each byte, or none if it is not a character. For codons they are nucleotides.
std::array<StateSet, 256> character_table(const Alphabet& alphabet, const Alignment& alignment);

}  // namespace felsen
