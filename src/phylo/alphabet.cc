#include "src/phylo/alphabet.h"

#include <algorithm>

#include "src/support/fail.h"
#include "src/support/limits.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

struct Letters {
  std::string_view states;
  /// Each word is a code, then the states that it stands for.
  std::string_view ambiguous;
  std::string_view unknown;
};

Letters letters_of(const Alphabet& alphabet) {
  switch (alphabet.type) {
    case DataType::kDna:
    case DataType::kCodon:
      return {kNucleotides, "UT RAG YCT SCG WAT KGT MAC BCGT DAGT HACT VACG", "-?~!*NX"};
    case DataType::kProtein:
      return {kAminoAcids, "BND ZQE JIL", "-?~!*XUO"};
    case DataType::kBinary:
      return {"01", "", "-?~!*NX"};
    case DataType::kStandard:
      break;
  }
  const std::size_t count = alphabet.symbols.size();
  if (count < 2 || count > limits::kStates) {
    fail("standard data must have from 2 to {} states, and has {}", limits::kStates, count);
  }
  return {alphabet.symbols, "", "-?~!*NX"};
}

}  // namespace

std::string_view name_of(DataType type) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"dna", "protein", "codon", "binary", "standard"});
  return kNames.at(static_cast<std::size_t>(type));
}

Alphabet Alphabet::standard(int state_count) {
  if (state_count < 2 || state_count > std::ssize(kStandardSymbols)) {
    fail("states must be from 2 to {}, and is {}", kStandardSymbols.size(), state_count);
  }
  return {.type = DataType::kStandard,
          .symbols = std::string(kStandardSymbols.substr(0, state_count))};
}

std::vector<std::string> Alphabet::states() const {
  std::vector<std::string> names;
  if (type == DataType::kCodon) {
    for (const SenseCodon& codon : sense_codons(genetic_code)) names.push_back(codon.letters);
  } else {
    for (const char letter : letters_of(*this).states) names.emplace_back(1, letter);
  }
  return names;
}

std::array<StateSet, 256> character_table(const Alphabet& alphabet, const Alignment& alignment) {
  const Letters letters = letters_of(alphabet);
  std::array<StateSet, 256> table{};
  const auto entry = [&](char c) -> StateSet& { return table.at(static_cast<unsigned char>(c)); };
  const auto union_of = [&](std::string_view members) {
    StateSet set = 0;
    for (const char c : members) set |= entry(c);
    return std::ranges::all_of(members, entry) ? set : 0;
  };

  for (const char c : letters.unknown) entry(c) = all_states(letters.states.size());
  for (std::size_t i = 0; i < letters.states.size(); ++i) {
    entry(letters.states[i]) = StateSet{1} << i;
  }
  for (const std::string_view code : split(letters.ambiguous)) {
    entry(code[0]) = union_of(code.substr(1));
  }
  // A letter stands for its other case too, unless that is a state of its own.
  for (char lower = 'a'; lower <= 'z'; ++lower) {
    if (letters.states.find(lower) == std::string_view::npos) {
      entry(lower) = entry(to_upper(lower));
    } else if (letters.states.find(to_upper(lower)) == std::string_view::npos) {
      entry(to_upper(lower)) = entry(lower);
    }
  }
  for (std::size_t i = 0; i < alignment.state_sets.size(); ++i) {
    table.at(kFirstSetCharacter + i) = union_of(alignment.state_sets[i]);
  }
  return table;
}

}  // namespace felsen
