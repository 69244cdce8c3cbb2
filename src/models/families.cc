#include "src/models/families.h"

#include <algorithm>
#include <array>

#include "src/phylo/alphabet.h"
#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

using enum Exchange;
using enum DataType;

constexpr Frequencies kUniform = Frequencies::kEqual;
constexpr Frequencies kCounted = Frequencies::kEmpirical;

constexpr auto kFamilies = std::to_array<Family>({
    {"JC", "JC69", kEqual, kDna, kUniform, false, "F81"},
    {"K80", "K2P", kOneKappa, kDna, kUniform, false, "HKY"},
    {"F81", "", kEqual, kDna, kCounted},
    {"HKY", "HKY85", kOneKappa, kDna, kCounted},
    {"TN93", "TN TrN", kTwoKappas, kDna, kCounted},
    {"SYM", "", kReversible, kDna, kUniform, false, "GTR"},
    {"GTR", "REV", kReversible, kDna, kCounted, true},
    {"UNREST", "", kUnrestricted, kDna, Frequencies::kDefault},
    {"LG", "", kPublished, kProtein, Frequencies::kModel},
    {"WAG", "", kPublished, kProtein, Frequencies::kModel},
    {"JTT", "Jones", kPublished, kProtein, Frequencies::kModel},
    {"Dayhoff", "", kPublished, kProtein, Frequencies::kModel},
    {"mtREV", "mtREV24", kPublished, kProtein, Frequencies::kModel},
    {"cpREV", "cpREV10", kPublished, kProtein, Frequencies::kModel},
    {"GTR20", "PROTGTR", kReversible, kProtein, kCounted},
    {"GY94", "GY", kCodonChanges, kCodon, Frequencies::kF3x4},
    {"JC2", "", kEqual, kBinary, kUniform, false, "BIN"},
    {"BIN", "GTR2", kEqual, kBinary, kCounted},
    {"Mk", "", kEqual, kStandard, kUniform, true},
    {"GTRX", "", kReversible, kStandard, kCounted},
});

constexpr Family kPamlFile{"a PAML file", "", kPublished, kProtein, Frequencies::kModel};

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

}  // namespace

const Family* find_family(std::string_view name) {
  const auto is_name = [&](std::string_view other) { return equal_ignoring_case(name, other); };
  for (const Family& family : kFamilies) {
    if (is_name(family.name) || std::ranges::any_of(split(family.aliases), is_name)) return &family;
  }
  return nullptr;
}

const Family& family_of(const Model& model) {
  if (const Family* family = find_family(model.substitution)) return *family;
  std::error_code ignored;
  if (model.substitution.ends_with(".dat") ||
      std::filesystem::is_regular_file(model.substitution, ignored)) {
    return kPamlFile;
  }
  std::vector<std::string> names;
  names.reserve(kFamilies.size());
  for (const Family& family : kFamilies) names.emplace_back(family.name);
  fail("{} is neither a model nor a file; the nearest model is {}, of {}",
       shown(model.substitution), nearest(model.substitution, names), join(names));
}

Alphabet Model::alphabet_for(const Alignment& alignment, const Warn& warn) const {
  const Family& family = family_of(*this);
  DataType type = state_count ? kStandard : family.type;
  if (alignment.type && !state_count && family.is_generic) type = *alignment.type;
  const bool reads_it = !alignment.type || *alignment.type == type ||
                        (*alignment.type == kDna && type == kCodon) ||
                        (*alignment.type == kStandard && type == kBinary) ||
                        (*alignment.type == kBinary && type == kStandard);
  if (!reads_it) {
    fail("{} holds {} data, but {} is a model of {} data", alignment.source,
         name_of(*alignment.type), family.name, name_of(type));
  }
  if (type == kProtein && !alignment.type && looks_like_dna(alignment)) {
    tell(warn, "{} looks like DNA, but is read as protein for {}", alignment.source, family.name);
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
