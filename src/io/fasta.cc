#include <algorithm>

#include "felsen/io.h"
#include "src/io/formats.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

/// GenBank starts a line with the position of its first letter; others end it with the last one's.
std::string_view without_position(std::string_view line, std::size_t before) {
  const std::vector<std::string_view> words = split(line);
  if (words.size() < 2 || std::ranges::none_of(line, is_letter)) return line;
  const auto has_digits = [](std::string_view text) { return std::ranges::any_of(text, is_digit); };
  const std::string_view after_first = line.substr(words.front().size());
  if (parse_count(words.front()) == before + 1 && !has_digits(after_first)) return after_first;
  const std::string_view before_last = line.substr(0, line.size() - words.back().size());
  const std::size_t length = before_last.size() - std::ranges::count_if(before_last, is_space);
  return parse_count(words.back()) == before + length && !has_digits(before_last) ? before_last
                                                                                  : line;
}

}  // namespace

Alignment read_fasta(Text& text) {
  Alignment alignment;
  std::string whole;
  for (std::size_t number = text.line(); text.read_line(whole); number = text.line()) {
    std::string_view line = trimmed(whole);
    if (line.starts_with("\xEF\xBB\xBF")) line.remove_prefix(3);  // Where files were joined.
    if (line.starts_with('>')) {
      alignment.sequences.push_back({std::string(trimmed(line.substr(1))), {}, number});
      // Only what the file has really shown is trusted for allocation.
      const std::size_t count = alignment.sequences.size();
      if (count > 1)
        alignment.sequences.back().characters.reserve(
            alignment.sequences[count - 2].characters.size());
    } else if (!line.starts_with(';') && !line.starts_with('#')) {
      std::string& characters = alignment.sequences.back().characters;
      if (std::ranges::none_of(line, is_space)) {
        characters += line;
        continue;
      }
      std::ranges::remove_copy_if(without_position(line, characters.size()),
                                  std::back_inserter(characters), is_space);
    }
  }
  return alignment;
}

std::string to_fasta(const Alignment& alignment) {
  if (!alignment.state_sets.empty()) fail("FASTA cannot hold sets of states; NEXUS can");
  std::string text;
  for (const auto& [name, characters, line] : alignment.sequences) {
    if (trimmed(name) != name || name.find_first_of("\n\r") != std::string::npos) {
      fail("FASTA cannot hold the name {}, with its outer spaces or line break", shown(name));
    }
    text.append(">").append(name).append("\n").append(characters).append("\n");
  }
  return text;
}

}  // namespace felsen
