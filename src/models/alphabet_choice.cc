// Which alphabet a model reads an alignment in.
#include <algorithm>
#include <array>

#include "src/models/catalog.h"
#include "src/phylo/alphabet.h"
#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

using enum DataType;

/// By upper case.
std::array<bool, 256> symbols_shown(const Alignment& alignment) {
  std::array<bool, 256> is_shown{};
  const auto note = [&](std::string_view characters) {
    for (const char c : characters) is_shown.at(static_cast<unsigned char>(to_upper(c))) = true;
  };
  for (const Sequence& sequence : alignment.sequences) note(sequence.characters);
  for (const std::string& set : alignment.state_sets) note(set);
  return is_shown;
}

/// Up to the highest symbol. N and X are left out, since they usually mean "unknown".
int states_shown(const Alignment& alignment) {
  const std::array<bool, 256> is_shown = symbols_shown(alignment);
  if (!is_shown['0'] && !is_shown['1']) {
    fail("{} shows neither state 0 nor 1; give its type, or its number of states",
         alignment.source);
  }
  int count = 2;
  for (int state = count; state < std::ssize(kStandardSymbols); ++state) {
    const char symbol = kStandardSymbols[state];
    if (is_shown.at(symbol) && symbol != 'N' && symbol != 'X') count = state + 1;
  }
  return count;
}

bool looks_like_dna(const Alignment& alignment) {
  constexpr std::size_t kEnoughToTell = 20;
  return alignment.length() >= kEnoughToTell &&
         std::ranges::all_of(alignment.sequences, [](const Sequence& sequence) {
           return sequence.characters.find_first_not_of("ACGTUNRYacgtunry-?") == std::string::npos;
         });
}

/// Unless it is declared: DNA if every letter is a nucleotide code, and else protein. Digits are
/// the states of characters.
DataType type_shown(const Alignment& alignment) {
  if (alignment.type) return *alignment.type;
  const std::array<bool, 256> is_shown = symbols_shown(alignment);
  if (is_shown['0'] && is_shown['1']) return states_shown(alignment) == 2 ? kBinary : kStandard;
  const std::array<StateSet, 256> codes = character_table({kDna}, alignment);
  for (char letter = 'A'; letter <= 'Z'; ++letter) {
    if (is_shown.at(letter) && codes.at(letter) == 0) return kProtein;
  }
  return kDna;
}

}  // namespace

Alphabet Model::alphabet_for(const Alignment& alignment, const Warn& warn) const {
  if (is_to_be_chosen()) {
    const DataType shown = type_shown(alignment);
    return shown == kStandard ? Model{"Mk"}.alphabet_for(alignment, warn) : Alphabet{shown};
  }
  const SubstitutionModel named = substitution_model_of(*this);
  DataType type = state_count ? kStandard : named.type;
  if (alignment.type && !state_count && named.is_generic) type = *alignment.type;
  const bool reads_it = !alignment.type || *alignment.type == type ||
                        (*alignment.type == kDna && type == kCodon) ||
                        (*alignment.type == kStandard && type == kBinary) ||
                        (*alignment.type == kBinary && type == kStandard);
  if (!reads_it) {
    fail("{} holds {} data, but {} is a model of {} data", alignment.source,
         name_of(*alignment.type), named.name, name_of(type));
  }
  if (type == kProtein && !alignment.type && looks_like_dna(alignment)) {
    tell(warn, "{} looks like DNA, but is read as protein for {}", alignment.source, named.name);
  }
  if (type != kStandard) return {.type = type};
  if (state_count && *state_count != std::ssize(alignment.symbols)) {
    return Alphabet::standard(*state_count);
  }
  if (!alignment.symbols.empty()) {
    if (!alignment.sequences.empty() && !symbols_shown(alignment).at(static_cast<unsigned char>(
                                            to_upper(alignment.symbols.back())))) {
      tell(warn, "{}: all {} declared states are used, although the last does not occur",
           alignment.source, alignment.symbols.size());
    }
    return {.type = type, .symbols = alignment.symbols};
  }
  const int count = states_shown(alignment);
  tell(warn, "{}: the number of states is not given; it is taken to be {}, from the highest symbol",
       alignment.source, count);
  return Alphabet::standard(count);
}

}  // namespace felsen
