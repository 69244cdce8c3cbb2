// The readers of each alignment format. Each starts at the line by which its format was recognised.
#pragma once

#include <string_view>

#include "felsen/alignment.h"
#include "src/io/text.h"

namespace felsen {

Alignment read_fasta(Text& text, const Warn& warn);
Alignment read_clustal(Text& text, const Warn& warn);
Alignment read_stockholm(Text& text, const Warn& warn);
Alignment read_phylip(Text& text, const Warn& warn);
Alignment read_nexus_alignment(Text& text, const Warn& warn);

bool is_phylip_header(std::string_view line);
bool is_stockholm_header(std::string_view line);

void warn_of_notes(const Text& text, std::size_t line, const Warn& warn);

/// Replaces each `mark` by what the first sequence has there.
void resolve_matches(Alignment& alignment, char mark);

}  // namespace felsen
