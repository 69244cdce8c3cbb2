#include <algorithm>
#include <utility>

#include "felsen/io.h"
#include "src/io/formats.h"
#include "src/support/limits.h"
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

/// Words, after a sequence that is already as long as the first.
bool is_note(std::string_view line, const std::vector<Sequence>& sequences) {
  return sequences.size() > 1 &&
         sequences.back().characters.size() == sequences[0].characters.size() &&
         line.find_first_of(" ,:()") != std::string_view::npos;
}

void start_sequence(std::vector<Sequence>& sequences, std::string_view header, std::size_t line) {
  // Only what the file has really shown is trusted for allocation.
  const std::size_t likely_length = sequences.empty() ? 0 : sequences.back().characters.size();
  sequences.push_back({std::string(trimmed(header)), {}, line});
  sequences.back().characters.reserve(likely_length);
}

void append(std::string& characters, std::string_view line) {
  if (std::ranges::none_of(line, is_space)) {
    characters += line;
  } else {
    std::ranges::remove_copy_if(without_position(line, characters.size()),
                                std::back_inserter(characters), is_space);
  }
}

/// HyPhy's files end with one.
bool starts_tree(std::string_view line) { return line.starts_with('(') || line.starts_with("[&"); }

/// Short sequences take far more memory than their text, so they are counted ahead.
void require_few_taxa(Text& text, std::size_t so_far) {
  const std::string_view ahead = text.peek_ahead(limits::kBytesCountedAhead);
  so_far += ahead.starts_with('>') ? 1 : 0;
  for (std::size_t at = 0; (at = ahead.find("\n>", at)) != std::string_view::npos; ++at) ++so_far;
  if (so_far > limits::kTaxa) text.fail_at(0, "there are over {} taxa", limits::kTaxa);
}

void resolve_dots(Alignment& alignment, const std::string& source, const Warn& warn) {
  if (alignment.sequences[0].characters.find('.') == std::string::npos) {
    resolve_matches(alignment, '.');
    return;
  }
  tell(warn, "{}: dots are read as gaps, since the first sequence has some", source);
  for (Sequence& sequence : alignment.sequences)
    std::ranges::replace(sequence.characters, '.', '-');
}

}  // namespace

Alignment read_fasta(Text& text, const Warn& warn) {
  std::vector<Sequence> sequences;
  std::string whole;
  bool follows_blank_line = false;
  bool is_in_note = false;
  for (std::size_t number = text.line(); text.read_line(whole); number = text.line()) {
    std::string_view line = trimmed(whole);
    if (line.starts_with(kByteOrderMark)) {
      line.remove_prefix(kByteOrderMark.size());  // Files were joined.
    }
    const bool may_be_note = std::exchange(follows_blank_line, line.empty());
    if (line.starts_with('>')) {
      start_sequence(sequences, line.substr(1), number);
      if (sequences.size() == limits::kTaxaBeforeCounting) require_few_taxa(text, sequences.size());
      is_in_note = false;
    } else if (is_in_note || line.starts_with(';') || line.starts_with('#') || line == "//") {
      continue;
    } else if (starts_tree(line)) {
      is_in_note = true;
    } else if (may_be_note && is_note(line, sequences)) {
      warn_of_notes(text, number, warn);
      is_in_note = true;
    } else {
      append(sequences.back().characters, line);
    }
  }
  Alignment alignment{std::move(sequences)};
  resolve_dots(alignment, text.name(), warn);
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
