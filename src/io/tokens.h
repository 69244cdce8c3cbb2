// What Newick and NEXUS share: comments, quotes and words.
#pragma once

#include <string>
#include <string_view>

#include "src/io/text.h"

namespace felsen {

/// Skips a comment in square brackets, which may nest. The bracket must come next.
void skip_comment(Text& text);
/// Skips spaces and comments, and returns the next character.
int skip_blanks(Text& text);

/// The same, but it stops at the end of the line.
int skip_blanks_in_line(Text& text);

inline bool is_quote(int c) { return c == '\'' || c == '"'; }
/// Reads what stands between two quotes of one kind, in which a doubled quote is one.
std::string read_quoted(Text& text);
/// Reads up to a space, a comment or one of `stops`.
std::string read_bare(Text& text, std::string_view stops);
/// After any blanks: a quoted or bare word, which is empty if one of `stops` comes first.
std::string read_word(Text& text, std::string_view stops);

/// Skips past the next semicolon that is in no comment or quotes, or to the end.
void skip_statement(Text& text);

/// `name`, in quotes unless every reader takes it as it is.
std::string quoted_if_needed(std::string_view name);

}  // namespace felsen
