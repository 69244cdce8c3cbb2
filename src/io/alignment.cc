// Recognising an alignment's format.
#include <algorithm>

#include "felsen/io.h"
#include "src/io/formats.h"
#include "src/io/nexus.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

using Reader = Alignment (*)(Text&);

Reader reader_for(std::string_view line) {
  if (line.starts_with('>')) return read_fasta;
  if (is_nexus_start(line)) return read_nexus_alignment;
  if (is_phylip_header(line)) return read_phylip;
  const std::string upper = to_upper(line);
  const bool is_clustal = upper.starts_with("CLUSTAL") ||
                          upper.find("MULTIPLE SEQUENCE ALIGNMENT") != std::string::npos;
  return is_clustal ? read_clustal : nullptr;
}

/// A title or a note may come first. If it was a sequence that lost its name, a tip will lack it.
Alignment read_any(Text text) {
  constexpr int kMostTitleLines = 100;
  text.skip_space();
  if (text.peek() == Text::kEnd) text.fail_at(0, "it is empty");
  const std::size_t first_line = text.line();
  const std::string start = shown(text.peek_line().substr(0, 40));
  Reader reader = nullptr;
  for (int i = 0; i < kMostTitleLines && text.peek() != Text::kEnd; ++i) {
    reader = reader_for(text.peek_line());
    // A FASTA file's title may speak of an alignment too.
    if (reader && reader != read_clustal) break;
    text.skip_line();
    text.skip_space();
    if (reader && !reader_for(text.peek_line())) break;
  }
  if (!reader)
    text.fail_at(first_line, "{} starts no FASTA, PHYLIP, NEXUS or Clustal alignment", start);
  Alignment alignment = reader(text);
  alignment.source = text.name();
  alignment.validate();
  return alignment;
}

}  // namespace

Alignment read_alignment(const std::filesystem::path& path) { return read_any(Text::open(path)); }

Alignment parse_alignment(std::string_view text, const std::string& source) {
  return read_any(Text::of(text, source));
}

void resolve_matches(Alignment& alignment, char mark) {
  for (Sequence& sequence : alignment.sequences) {
    const std::string& first = alignment.sequences[0].characters;
    for (std::size_t i = 0; i < std::min(first.size(), sequence.characters.size()); ++i) {
      if (sequence.characters[i] == mark) sequence.characters[i] = first[i];
    }
  }
}

}  // namespace felsen
