// Stockholm, the format of Pfam and Rfam.

#include <algorithm>
#include <unordered_map>

#include "src/io/formats.h"
#include "src/support/strings.h"

namespace felsen {

Alignment read_stockholm(Text& text, const Warn& warn) {
  Alignment alignment;
  std::unordered_map<std::string, std::size_t> rows;
  // For each sequence: the latest block that had it.
  std::vector<std::size_t> blocks;
  std::size_t block = 1;
  std::string line;
  for (std::size_t number = text.line(); text.read_line(line); number = text.line()) {
    const std::vector<std::string_view> words = split(line);
    if (words.empty() || words[0] == "#=GC") ++block;
    if (words.empty() || words[0].starts_with('#')) continue;
    if (words[0] == "//") break;
    if (words.size() < 2) text.fail_at(number, "a Stockholm line needs a name and characters");

    const auto [row, is_new] = rows.try_emplace(std::string(words[0]), rows.size());
    if (is_new) alignment.sequences.push_back({row->first, {}, number});
    blocks.resize(rows.size());
    if (std::exchange(blocks[row->second], block) == block) {
      text.fail_at(number, "there is a second sequence named {}", shown(words[0]));
    }
    for (const std::string_view word : std::span(words).subspan(1)) {
      std::ranges::replace_copy_if(
          word, std::back_inserter(alignment.sequences[row->second].characters),
          [](char c) { return c == '.' || c == '_'; }, '-');
    }
  }

  text.skip_space();
  if (is_stockholm_header(text.peek_line())) {
    text.fail("a second alignment starts here; put each in a file of its own");
  }
  if (text.peek() != Text::kEnd) warn_of_notes(text, text.line(), warn);
  return alignment;
}

bool is_stockholm_header(std::string_view line) {
  return line.starts_with('#') && equal_ignoring_case(first_word(line.substr(1)), "STOCKHOLM");
}

}  // namespace felsen
