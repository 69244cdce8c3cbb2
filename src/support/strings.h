// Small operations on text. Case and spaces are ASCII's, whatever the locale.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace felsen {

inline bool is_space(int c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
inline bool is_digit(int c) { return c >= '0' && c <= '9'; }
inline char to_upper(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c; }
inline bool is_letter(char c) { return to_upper(c) >= 'A' && to_upper(c) <= 'Z'; }

std::string to_upper(std::string_view text);
bool equal_ignoring_case(std::string_view a, std::string_view b);
std::string_view trimmed(std::string_view text);
/// In place of its spaces, as Newick writes names.
std::string with_underscores(std::string_view name);

/// `text` if it is UTF-8. Otherwise it is taken to be Latin-1, which keeps its bytes.
std::string to_utf8(std::string_view text);

/// The pieces between any of the separators, without empty ones.
std::vector<std::string_view> split(std::string_view text, std::string_view separators = " \t\n");
std::string_view first_word(std::string_view text);
std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");

/// The whole of `text` as a finite number, or as a count.
std::optional<double> parse_number(std::string_view text);
std::optional<std::size_t> parse_count(std::string_view text);

/// A user's text in quotes for a message: shortened, and with control characters made visible.
std::string shown(std::string_view text);
/// The first few of `names`, and how many more there are.
std::string shown_list(const std::vector<std::string>& names);

/// Ascending columns, as the first few of their ranges, counted from 1.
std::string shown_sites(const std::vector<std::size_t>& columns);

/// The candidate with the fewest edits from `word`, ignoring case. There must be one.
std::string nearest(std::string_view word, const std::vector<std::string>& candidates);

/// The end of a message that offers that candidate, if `word` may be a slip for it. Else empty.
std::string suggestion(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace felsen
