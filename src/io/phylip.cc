// PHYLIP files do not say how they are laid out. Each layout is tried, and the header's counts tell
// which fit. If two fit with different results, and neither is clearly better, the file is refused.
#include <algorithm>
#include <bitset>
#include <optional>
#include <set>
#include <span>

#include "src/io/formats.h"
#include "src/io/tokens.h"
#include "src/support/limits.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

struct Line {
  std::string text;
  std::size_t number;
};

enum class NameEnd : std::uint8_t { kAtSpace, kAtTwoSpaces, kAtColumnTen };

struct Layout {
  NameEnd name_end;
  bool is_interleaved;
  /// Digits are positions beside sequences of letters, and states in morphology.
  bool skips_digits;
};

struct Header {
  std::size_t taxa;
  std::size_t sites;
};

std::size_t name_length(std::string_view line, NameEnd name_end) {
  if (name_end == NameEnd::kAtColumnTen) {
    std::size_t bytes = 0;
    for (int letters = 0; bytes < line.size(); ++bytes) {
      const bool starts_letter = (static_cast<unsigned char>(line[bytes]) & 0xC0U) != 0x80;
      if (starts_letter && ++letters > 10) break;
    }
    return bytes;
  }
  const std::size_t start = line.find_first_not_of(" \t");
  if (start < line.size() && is_quote(line[start]) &&
      line.find(line[start], start + 1) != std::string_view::npos) {
    return line.find(line[start], start + 1) + 1;
  }
  const std::size_t space = line.find(name_end == NameEnd::kAtSpace ? " " : "  ", start);
  return std::min({space, line.find('\t', start), line.size()});
}

/// One try at reading the lines in one layout.
class Attempt {
 public:
  Attempt(const Header& header, std::span<const Line> lines, const Layout& layout)
      : header_(header), lines_(lines), layout_(layout) {
    layout.is_interleaved ? read_interleaved() : read_sequential();
  }

  /// Lower is better: names that were read as sequence bring letters that the data do not have.
  std::pair<std::size_t, bool> doubt() const { return {seen_.count(), next < lines_.size()}; }
  bool is_one_line_each() const { return error.empty() && next == header_.taxa; }

  std::vector<Sequence> sequences;
  /// Empty if the layout fits.
  std::string error;
  std::size_t error_line = 0;
  std::size_t next = 0;

 private:
  bool reject(std::size_t line, std::string cause) {
    error_line = line;
    error = std::move(cause);
    return false;
  }

  bool append(Sequence& sequence, std::string_view characters, std::size_t line) {
    for (const char c : characters) {
      if (is_space(c) || (layout_.skips_digits && is_digit(c))) continue;
      sequence.characters += c;
      seen_.set(static_cast<unsigned char>(c));
    }
    if (sequence.characters.size() <= header_.sites) return true;
    return reject(
        line,
        fmt::format("the sequence {} does not end at the {} sites of the header: it has {} here",
                    shown(sequence.name), header_.sites, sequence.characters.size()));
  }

  bool start_sequence() {
    if (next == lines_.size()) {
      return reject(0, fmt::format("the header says {} sequences, but there are {}", header_.taxa,
                                   sequences.size()));
    }
    const Line& line = lines_[next++];
    const std::string_view text = line.text;
    const std::size_t end = name_length(text, layout_.name_end);
    sequences.push_back({std::string(trimmed(text.substr(0, end))), {}, line.number});
    if (sequences.back().name.empty()) return reject(line.number, "a sequence has no name");
    return append(sequences.back(), text.substr(end), line.number);
  }

  bool continue_sequence(Sequence& sequence) {
    const auto is_position = [&](const Line& line) {
      return parse_count(trimmed(line.text)).has_value();
    };
    while (layout_.skips_digits && next < lines_.size() && is_position(lines_[next])) ++next;
    if (next == lines_.size()) {
      return reject(sequence.line,
                    fmt::format("the header says {} sites, but the sequence {} ends after {}",
                                header_.sites, shown(sequence.name), sequence.characters.size()));
    }
    const Line& line = lines_[next++];
    std::string_view text = line.text;
    const std::size_t length = sequence.name.size();
    if (layout_.is_interleaved && text.starts_with(sequence.name) && text.size() > length &&
        is_space(text[length])) {
      text.remove_prefix(length);
    }
    return append(sequence, text, line.number);
  }

  bool read_sequential() {
    while (sequences.size() < header_.taxa) {
      if (!start_sequence()) return false;
      while (sequences.back().characters.size() < header_.sites) {
        if (!continue_sequence(sequences.back())) return false;
      }
    }
    return true;
  }

  bool read_interleaved() {
    while (sequences.size() < header_.taxa) {
      if (!start_sequence()) return false;
    }
    while (true) {
      const std::size_t length = sequences[0].characters.size();
      for (const Sequence& sequence : sequences) {
        if (sequence.characters.size() == length) continue;
        return reject(
            sequence.line,
            fmt::format("the sequence {} has {} characters where {} has {}", shown(sequence.name),
                        sequence.characters.size(), shown(sequences[0].name), length));
      }
      if (length == header_.sites) return true;
      for (Sequence& sequence : sequences) {
        if (!continue_sequence(sequence)) return false;
      }
    }
  }

  Header header_;
  std::span<const Line> lines_;
  Layout layout_;
  std::bitset<256> seen_;
};

/// PAML's option G is followed by a line that counts the genes, and then either their lengths or a
/// gene number for each site. felsen takes partitions from the job.
std::span<const Line> after_gene_options(std::span<const Line> lines, const Header& header) {
  const auto words = lines.empty() ? std::vector<std::string_view>() : split(lines[0].text);
  if (words.size() < 2 || !equal_ignoring_case(words[0], "G") || !parse_count(words[1])) {
    return lines;
  }
  lines = lines.subspan(1);
  for (std::size_t marks = 0; marks < header.sites && !lines.empty(); lines = lines.subspan(1)) {
    const std::string& text = lines[0].text;
    if (text.find_first_not_of("0123456789 \t") != std::string::npos) break;
    marks += std::ranges::count_if(text, is_digit);
  }
  return lines;
}

/// Notes may follow the sequences, but neither more sites nor another alignment.
void require_only_notes(const Text& text, std::span<const Line> rest,
                        const std::vector<Sequence>& sequences) {
  if (rest.size() > sequences.size() && is_phylip_header(rest[0].text) &&
      !trimmed(rest[1].text).starts_with('(')) {
    text.fail_at(rest[0].number, "a second alignment starts here; put each in a file of its own");
  }
  if (!rest.empty() && parse_count(trimmed(rest[0].text)) == sequences[0].characters.size() + 1) {
    rest = rest.subspan(1);
  }
  if (rest.size() < sequences.size()) return;
  std::set<std::size_t> lengths;
  for (std::size_t i = 0; i < sequences.size(); ++i) {
    std::string_view line = rest[i].text;
    if (line.starts_with(sequences[i].name + " ")) line.remove_prefix(sequences[i].name.size());
    if (line.find_first_of("(),:;/") != std::string_view::npos) return;
    lengths.insert(line.size() - std::ranges::count_if(line, is_space));
  }
  if (lengths.size() == 1) {
    text.fail_at(rest[0].number, "the sequences go on past the {} sites of the header",
                 sequences[0].characters.size());
  }
}

/// Where dots stand for matches, they are most of the characters.
bool dots_may_be_gaps(const std::vector<Sequence>& sequences) {
  std::size_t dots = 0;
  for (const Sequence& sequence : sequences) dots += std::ranges::count(sequence.characters, '.');
  return dots > 0 && 5 * dots < (sequences.size() - 1) * sequences[0].characters.size();
}

bool is_comment(std::string_view line) {
  return line.empty() || line.starts_with("# ") || (line.starts_with('[') && line.ends_with(']'));
}

bool have_same_characters(const Attempt& a, const Attempt& b) {
  return std::ranges::equal(a.sequences, b.sequences, {}, &Sequence::characters,
                            &Sequence::characters);
}

Attempt best_attempt(const Text& text, const Header& header, std::span<const Line> lines,
                     const std::vector<bool>& interleavings) {
  std::optional<Attempt> best;
  std::optional<Attempt> furthest;
  bool is_ambiguous = false;
  for (const bool skips_digits : {false, true}) {
    for (const NameEnd name_end :
         {NameEnd::kAtSpace, NameEnd::kAtTwoSpaces, NameEnd::kAtColumnTen}) {
      for (const bool is_interleaved : interleavings) {
        Attempt attempt(header, lines, {name_end, is_interleaved, skips_digits});
        if (attempt.is_one_line_each()) return attempt;
        if (!attempt.error.empty()) {
          const auto progress = [](const Attempt& a) {
            return std::pair(a.sequences.size(), a.next);
          };
          if (!furthest || progress(attempt) > progress(*furthest)) furthest = std::move(attempt);
        } else if (!best || attempt.doubt() < best->doubt()) {
          best = std::move(attempt);
          is_ambiguous = false;
        } else if (attempt.doubt() == best->doubt() && !have_same_characters(attempt, *best)) {
          is_ambiguous = true;
        }
      }
    }
  }
  if (!best) text.fail_at(furthest.value().error_line, "{}", furthest.value().error);
  if (is_ambiguous) {
    text.fail_at(0,
                 "this PHYLIP file can be read in two ways; add I (interleaved) or S (sequential) "
                 "to its header");
  }
  return *std::move(best);
}

}  // namespace

bool is_phylip_header(std::string_view line) {
  const std::vector<std::string_view> words = split(line);
  const auto is_number = [](std::string_view word) { return std::ranges::all_of(word, is_digit); };
  return words.size() >= 2 && is_number(words[0]) && is_number(words[1]);
}

Alignment read_phylip(Text& text, const Warn& warn) {
  const std::size_t header_line = text.line();
  std::string line;
  text.read_line(line);
  const std::vector<std::string_view> words = split(line);
  const Header header{parse_count(words.at(0)).value_or(0), parse_count(words.at(1)).value_or(0)};
  if (header.taxa < 1 || header.taxa > limits::kTaxa || header.sites < 1 ||
      header.sites > limits::kSites) {
    text.fail_at(header_line,
                 "the header says {} sequences of {} sites; there may be 1 to {}, of 1 to {}",
                 words[0], words[1], limits::kTaxa, limits::kSites);
  }
  std::string options;
  for (std::size_t i = 2; i < words.size(); ++i) options += to_upper(words[i]);
  if (options.find_first_not_of("ISGCP") != std::string::npos) options.clear();  // It is a note.
  const auto has_option = [&](char letter) { return options.find(letter) != std::string::npos; };
  if (has_option('P')) text.fail_at(header_line, "PAML's option P, for site patterns, is not read");

  std::vector<Line> lines;
  for (std::size_t number = text.line(); text.read_line(line); number = text.line()) {
    const std::string_view content = trimmed(line);
    if (lines.empty() && options.empty() && header.taxa > 1 && (content == "I" || content == "S") &&
        first_word(text.peek_line()) != trimmed(text.peek_line())) {
      options.push_back(content[0]);
    } else if (!is_comment(content)) {
      lines.push_back({line, number});
    }
  }
  std::vector<bool> interleavings = {true, false};
  if (has_option('I') != has_option('S')) interleavings = {has_option('I')};
  const std::span<const Line> body = has_option('G') ? after_gene_options(lines, header) : lines;
  Attempt best = best_attempt(text, header, body, interleavings);
  require_only_notes(text, body.subspan(best.next), best.sequences);
  if (best.next < body.size()) warn_of_notes(text, body[best.next].number, warn);
  if (dots_may_be_gaps(best.sequences)) {
    tell(warn, "{}: a dot is read as the first sequence's state, and not as a gap", text.name());
  }
  Alignment alignment{std::move(best.sequences)};
  resolve_matches(alignment, '.');
  return alignment;
}

}  // namespace felsen
