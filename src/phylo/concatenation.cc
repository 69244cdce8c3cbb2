#include "src/phylo/concatenation.h"

#include <algorithm>
#include <unordered_map>

#include "src/phylo/alphabet.h"
#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

/// What stands in `whole` for a character of `more`.
char translated(char c, const Alignment& more, Alignment& whole) {
  const std::string* set = set_behind(c, more);
  if (!set) return c;
  std::vector<std::string>& sets = whole.state_sets;
  const std::size_t index = std::ranges::find(sets, *set) - sets.begin();
  if (index == kFirstSetCharacter) fail("there are over {} different sets of states", index);
  if (index == sets.size()) sets.push_back(*set);
  return static_cast<char>(kFirstSetCharacter + index);
}

}  // namespace

void append_columns(Alignment& whole, const Alignment& more) {
  if (whole.sequences.empty()) {
    whole = more;
    return;
  }
  const std::size_t before = whole.length();
  std::unordered_map<std::string, std::size_t> rows;
  for (std::size_t row = 0; row < whole.sequences.size(); ++row) {
    rows.emplace(with_underscores(whole.sequences[row].name), row);
  }
  for (const Sequence& sequence : more.sequences) {
    const auto [row, is_new] =
        rows.emplace(with_underscores(sequence.name), whole.sequences.size());
    if (is_new) whole.sequences.push_back({sequence.name, std::string(before, '?')});
    std::string& characters = whole.sequences[row->second].characters;
    if (characters.size() > before) {
      fail("{}: there is a second sequence named {}", more.source, shown(sequence.name));
    }
    for (const char c : sequence.characters) characters += translated(c, more, whole);
  }
  for (Sequence& sequence : whole.sequences) {
    sequence.characters.resize(before + more.length(), '?');
    sequence.line = 0;
  }
  if (whole.type != more.type) whole.type.reset();
  if (whole.symbols.empty()) whole.symbols = more.symbols;
}

}  // namespace felsen
