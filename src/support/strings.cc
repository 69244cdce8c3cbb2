#include "src/support/strings.h"

#include <fmt/core.h>
#include <utf8.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>
#include <iterator>
#include <memory>

namespace felsen {
namespace {

template <class T>
std::optional<T> parse_whole(std::string_view text) {
  T value{};
  const char* end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, value);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

/// Insertions, deletions, changes and swaps of neighbours each count one.
std::size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<std::vector<std::size_t>> cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1,
                             cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost.back().back();
}

constexpr std::size_t kLettersCompared = 64;

std::size_t edits_between(std::string_view a, std::string_view b) {
  return edit_distance(to_upper(a.substr(0, kLettersCompared)),
                       to_upper(b.substr(0, kLettersCompared)));
}

}  // namespace

std::string to_upper(std::string_view text) {
  std::string upper(text);
  for (char& c : upper) c = to_upper(c);
  return upper;
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, [](char x, char y) { return to_upper(x) == to_upper(y); });
}

std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (std::size_t begin = text.find_first_not_of(separators); begin != std::string_view::npos;) {
    const std::size_t end = text.find_first_of(separators, begin);
    pieces.push_back(text.substr(begin, end - begin));
    begin = text.find_first_not_of(separators, end);
  }
  return pieces;
}

std::string to_utf8(std::string_view text) {
  if (utf8::is_valid(text.begin(), text.end())) return std::string(text);
  std::string converted;
  for (const unsigned char c : text) utf8::append(c, std::back_inserter(converted));
  return converted;
}

std::string with_underscores(std::string_view name) {
  std::string text(name);
  std::ranges::replace(text, ' ', '_');
  return text;
}

std::string_view first_word(std::string_view text) {
  text = trimmed(text);
  return {text.begin(), std::ranges::find_if(text, is_space)};
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) text += separator;
    text += parts[i];
  }
  return text;
}

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const std::optional<double> number = parse_whole<double>(text);
  return number && std::isfinite(*number) ? number : std::nullopt;
}

std::optional<std::size_t> parse_count(std::string_view text) {
  return parse_whole<std::size_t>(text);
}

std::string shown(std::string_view text) {
  constexpr std::size_t kLongest = 200;
  std::string visible = "'";
  for (const char c : text.substr(0, kLongest)) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_plain = byte >= ' ' && byte != 0x7F && (byte < 0x80 || text.size() > 1);
    visible += is_plain ? std::string(1, c) : fmt::format("\\x{:02X}", byte);
  }
  return visible + (text.size() > kLongest ? "...'" : "'");
}

std::string shown_list(const std::vector<std::string>& names) {
  constexpr std::size_t kMost = 20;
  std::vector<std::string> first;
  for (std::size_t i = 0; i < std::min(names.size(), kMost); ++i) first.push_back(shown(names[i]));
  return join(first) +
         (names.size() > kMost ? fmt::format(" and {} more", names.size() - kMost) : "");
}

std::string shown_sites(const std::vector<std::size_t>& columns) {
  constexpr std::size_t kMost = 30;
  std::vector<std::string> ranges;
  std::size_t end = 0;
  while (end < columns.size() && ranges.size() < kMost) {
    const std::size_t first = columns[end++];
    while (end < columns.size() && columns[end] == columns[end - 1] + 1) ++end;
    const std::size_t last = columns[end - 1];
    ranges.push_back(first == last ? fmt::format("{}", first + 1)
                                   : fmt::format("{}-{}", first + 1, last + 1));
  }
  return join(ranges) +
         (end < columns.size() ? fmt::format(" and {} more", columns.size() - end) : "");
}

std::string nearest(std::string_view word, const std::vector<std::string>& candidates) {
  return std::ranges::min(candidates, {}, std::bind_front(edits_between, word));
}

std::string suggestion(std::string_view word, const std::vector<std::string>& candidates) {
  if (candidates.empty()) return {};
  const std::string best = nearest(word, candidates);
  const bool is_slip =
      3 * edits_between(word, best) <= std::min({word.size(), best.size(), kLettersCompared});
  return is_slip ? "; the nearest is " + shown(best) : "";
}

}  // namespace felsen
