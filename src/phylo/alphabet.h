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

/// As the job format spells it.
std::string_view name_of(DataType type);

/// The states of each byte, or none if it is not a character. For codons they are nucleotides.
std::array<StateSet, 256> character_table(const Alphabet& alphabet, const Alignment& alignment);

}  // namespace felsen
