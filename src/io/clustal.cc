#include <algorithm>
#include <utility>

#include "src/io/formats.h"
#include "src/support/strings.h"

namespace felsen {

// Each block lists the sequences in the same order.
Alignment read_clustal(Text& text, const Warn& warn) {
  Alignment alignment;
  std::vector<Sequence>& sequences = alignment.sequences;
  std::size_t rows = 0;
  bool is_first_block = true;
  bool follows_blank_line = false;
  std::string line;
  text.skip_line();
  for (std::size_t number = text.line(); text.read_line(line); number = text.line()) {
    const bool starts_block = std::exchange(follows_blank_line, trimmed(line).empty());
    if (line.find_first_not_of(" \t*:.\v\f") == std::string::npos) continue;
    std::vector<std::string_view> words = split(line);
    if (starts_block && !sequences.empty() &&
        std::ranges::count(sequences, words[0], &Sequence::name) == 0) {
      warn_of_notes(text, number, warn);
      break;
    }
    if (words.size() > 2 && parse_count(words.back())) words.pop_back();
    if (words.size() < 2) text.fail_at(number, "a Clustal line needs a name and characters");
    if (!sequences.empty() && words[0] == sequences[0].name) is_first_block = false;
    if (is_first_block) sequences.push_back({std::string(words[0]), {}, number});
    Sequence& sequence = sequences[rows++ % sequences.size()];
    if (sequence.name != words[0]) {
      text.fail_at(number, "{} stands where the first block has {}", shown(words[0]),
                   shown(sequence.name));
    }
    for (std::size_t i = 1; i < words.size(); ++i) sequence.characters += words[i];
  }
  return alignment;
}

}  // namespace felsen
