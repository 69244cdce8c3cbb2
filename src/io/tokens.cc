#include "src/io/tokens.h"

#include <algorithm>

#include "src/support/limits.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

void append(Text& text, std::string& word, int c) {
  if (word.size() == limits::kNameBytes) {
    text.fail("a name is over {} bytes long", limits::kNameBytes);
  }
  word += static_cast<char>(c);
}

}  // namespace

void skip_comment(Text& text) {
  const std::size_t line = text.line();
  text.get();
  // BEAST's annotations may have brackets in their strings.
  const bool has_strings = text.peek() == '&';
  bool is_in_string = false;
  for (std::size_t depth = 1; depth > 0;) {
    const int c = text.get();
    if (c == Text::kEnd) text.fail_at(line, "a comment's bracket is never closed");
    if (has_strings && (c == '"' || c == '\n')) is_in_string = c == '"' && !is_in_string;
    if (!is_in_string && c == '[') ++depth;
    if (!is_in_string && c == ']') --depth;
  }
}

int skip_blanks(Text& text) {
  for (text.skip_space(); text.peek() == '['; text.skip_space()) skip_comment(text);
  return text.peek();
}

int skip_blanks_in_line(Text& text) {
  while (text.peek() == '[' || (is_space(text.peek()) && text.peek() != '\n')) {
    text.peek() == '[' ? skip_comment(text) : static_cast<void>(text.get());
  }
  return text.peek();
}

std::string read_quoted(Text& text) {
  const auto quote = static_cast<char>(text.get());
  std::string word;
  while (!text.accept(quote) || text.peek() == quote) {
    if (text.peek() == Text::kEnd || text.peek() == '\n') {
      text.fail("the quote before {} is not closed on its line", shown(word));
    }
    append(text, word, text.get());
  }
  return word;
}

std::string read_bare(Text& text, std::string_view stops) {
  // No stop is a letter or a digit, which saves most searches.
  const auto is_in_word = [&](int c) {
    return is_digit(c) || is_letter(static_cast<char>(c)) ||
           (c != Text::kEnd && !is_space(c) && c != '[' &&
            stops.find(static_cast<char>(c)) == std::string_view::npos);
  };
  std::string word;
  while (is_in_word(text.peek())) {
    append(text, word, text.get());
  }
  return word;
}

std::string read_word(Text& text, std::string_view stops) {
  return is_quote(skip_blanks(text)) ? read_quoted(text) : read_bare(text, stops);
}

void skip_statement(Text& text) {
  int quote = 0;
  for (int before = ' '; text.peek() != Text::kEnd;) {
    if (quote == 0 && text.peek() == '[') {
      skip_comment(text);
      continue;
    }
    const int c = text.get();
    if (quote == 0 && c == ';') return;
    // An apostrophe inside a word opens nothing. Nor does one that is not closed on its line.
    const bool starts_word =
        is_space(before) || before == '=' || before == ',' || before == '(' || before == c;
    if (c == quote) {
      quote = 0;
    } else if (quote == 0 && is_quote(c) && starts_word &&
               text.peek_line().find(static_cast<char>(c)) != std::string_view::npos) {
      quote = c;
    }
    before = c;
  }
}

std::string quoted_if_needed(std::string_view name) {
  if (name.find_first_of("\n\r") != std::string_view::npos) {
    fail("the name {} cannot be written: it has a line break", shown(name));
  }
  const auto is_plain = [](char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '.'; };
  if (std::ranges::all_of(name, is_plain)) return std::string(name);
  std::string text = "'";
  for (const char c : name) text.append(c == '\'' ? 2 : 1, c);
  return text + "'";
}

}  // namespace felsen
