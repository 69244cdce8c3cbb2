// Recognising an alignment's format.
#include <algorithm>
#include <array>
#include <ranges>

#include "felsen/io.h"
#include "src/io/formats.h"
#include "src/io/nexus.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

using Reader = Alignment (*)(Text&, const Warn&);

/// The reader of the format that starts at the first of these lines, if any does.
Reader reader_for(std::string_view ahead) {
  const std::vector<std::string_view> lines = split(ahead, "\n");
  if (lines[0].starts_with('>')) return read_fasta;
  if (is_nexus_start(lines[0])) return read_nexus_alignment;
  if (is_stockholm_header(lines[0])) return read_stockholm;
  // The title of a FASTA file may look like either of the other headers.
  const auto is_record = [](std::string_view line) { return line.starts_with('>'); };
  if (std::ranges::any_of(lines | std::views::take(4), is_record)) return nullptr;
  if (is_phylip_header(lines[0])) return read_phylip;
  const std::string upper = to_upper(lines[0]);
  const bool is_clustal = upper.starts_with("CLUSTAL") ||
                          upper.find("MULTIPLE SEQUENCE ALIGNMENT") != std::string::npos;
  return is_clustal && lines.size() > 1 && !is_nexus_start(lines[1]) && !is_phylip_header(lines[1])
             ? read_clustal
             : nullptr;
}

/// The name of a format that is not read, if this line is typical of one.
std::string_view foreign_format(std::string_view line) {
  constexpr auto kStarts = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"##FILEFORMAT=VCF", "VCF"},
      {"#CHROM\t", "VCF"},
      {"#CHROM POS", "VCF"},
      {"##MAF", "MAF"},
      {"#MEGA", "MEGA"},
      {"@HD\t", "SAM"},
      {"@SQ\t", "SAM"},
      {"LOCUS       ", "GenBank"},
      {"!!NA_MULTIPLE", "MSF"},
      {"!!AA_MULTIPLE", "MSF"},
  });
  const std::string upper = to_upper(line);
  for (const auto& [start, name] : kStarts) {
    if (upper.starts_with(start)) return name;
  }
  return {};
}

/// A title or a note may come first. If it was a sequence that lost its name, a tip will lack it.
Alignment read_any(Text text, const Warn& warn) {
  constexpr int kMostTitleLines = 100;
  text.skip_space();
  if (text.peek() == Text::kEnd) text.fail_at(0, "it is empty");
  const std::size_t first_line = text.line();
  const std::string start = shown(text.peek_line().substr(0, 40));
  for (int i = 0; i < kMostTitleLines && text.peek() != Text::kEnd; ++i) {
    if (const Reader reader = reader_for(text.peek_ahead())) {
      Alignment alignment = reader(text, warn);
      alignment.source = text.name();
      alignment.validate();
      return alignment;
    }
    if (const std::string_view format = foreign_format(text.peek_line()); !format.empty()) {
      text.fail("{} is not read; convert it to an alignment in FASTA", format);
    }
    text.skip_line();
    text.skip_space();
  }
  text.fail_at(first_line, "{} starts no FASTA, PHYLIP, NEXUS, Clustal or Stockholm alignment",
               start);
}

}  // namespace

Alignment read_alignment(const std::filesystem::path& path, const Warn& warn) {
  return read_any(Text::open(path), warn);
}

Alignment parse_alignment(std::string_view text, const std::string& source, const Warn& warn) {
  return read_any(Text::of(text, source), warn);
}

void warn_of_notes(const Text& text, std::size_t line, const Warn& warn) {
  tell(warn, "{}: what follows the last sequence is taken as a note", place_in(text.name(), line));
}

void resolve_matches(Alignment& alignment, char mark) {
  for (Sequence& sequence : alignment.sequences) {
    const std::string& first = alignment.sequences[0].characters;
    std::string& own = sequence.characters;
    for (std::size_t i = own.find(mark); i < std::min(first.size(), own.size());
         i = own.find(mark, i + 1)) {
      own[i] = first[i];
    }
  }
}

}  // namespace felsen
