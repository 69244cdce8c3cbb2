#include <algorithm>
#include <array>
#include <chrono>

#include "src/io/dates.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

namespace chrono = std::chrono;

bool is_unknown(std::string_view part) {
  return part.find_first_not_of("Xx?") == std::string_view::npos || part == "00";
}

/// Zero if it is neither a number nor the name of a month.
unsigned month_of(std::string_view part) {
  constexpr std::array<std::string_view, 12> kNames = {
      "JANUARY", "FEBRUARY", "MARCH",     "APRIL",   "MAY",      "JUNE",
      "JULY",    "AUGUST",   "SEPTEMBER", "OCTOBER", "NOVEMBER", "DECEMBER"};
  for (unsigned i = 0; i < kNames.size(); ++i) {
    if (part.size() >= 3 && kNames[i].starts_with(to_upper(part))) return i + 1;
  }
  return part.size() <= 2 ? parse_count(part).value_or(0) : 0;
}

/// The year, then the month and the day as far as they are written, without a time of day.
std::vector<std::string_view> parts_of(std::string_view text) {
  if (const std::size_t colon = text.find(':'); colon != std::string_view::npos) {
    text = text.substr(0, text.find_last_of("T ", colon));
  }
  if (text.size() == 8 && parse_count(text)) {
    return {text.substr(0, 4), text.substr(4, 2), text.substr(6)};
  }
  return split(text, "-/._ ");
}

}  // namespace

Date parse_date(std::string_view text) {
  text = trimmed(text);
  std::string decimal(text);
  std::ranges::replace(decimal, ',', '.');
  const bool is_compact = text.size() == 8 && parse_count(text);
  if (const auto year = parse_number(decimal); year && !is_compact) return {*year};

  const std::vector<std::string_view> parts = parts_of(text);
  if (parts.size() < 2 || parts.size() > 3 || parts[0].size() != 4 || !parse_count(parts[0]) ||
      !is_digit(text[0])) {
    fail("{} is neither a decimal year nor a date with the year first, such as 2004-07-02",
         shown(text));
  }
  const int number = static_cast<int>(parse_count(parts[0]).value());
  const chrono::year year(number);
  const bool has_day = parts.size() == 3 && !is_unknown(parts[2]);
  if (is_unknown(parts[1]) && !has_day) return {number + 0.5, true};
  const chrono::month month(month_of(parts[1]));
  const chrono::day day(!has_day               ? 1
                        : parts[2].size() <= 2 ? parse_count(parts[2]).value_or(0)
                                               : 0);
  if (!(year / month / day).ok()) fail("the calendar has no {}", shown(text));

  const auto before = chrono::sys_days(year / month / day) - chrono::sys_days(year / 1 / 1);
  const unsigned span = has_day ? 1 : static_cast<unsigned>((year / month / chrono::last).day());
  return {
      number + (static_cast<double>(before.count()) + span / 2.0) / (year.is_leap() ? 366 : 365),
      !has_day};
}

}  // namespace felsen
