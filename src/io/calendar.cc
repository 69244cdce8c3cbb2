#include "src/io/calendar.h"

#include <algorithm>
#include <array>
#include <boost/regex.hpp>
#include <chrono>
#include <optional>
#include <utility>

#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

namespace chrono = std::chrono;

bool is_unknown(std::string_view part) {
  return part.find_first_not_of("Xx?") == std::string_view::npos || part == "00";
}

bool is_year(std::string_view part) { return part.size() == 4 && parse_count(part); }

/// Zero if it is not the name of a month.
unsigned month_named(std::string_view part) {
  constexpr std::array<std::string_view, 12> kNames = {
      "JANUARY", "FEBRUARY", "MARCH",     "APRIL",   "MAY",      "JUNE",
      "JULY",    "AUGUST",   "SEPTEMBER", "OCTOBER", "NOVEMBER", "DECEMBER"};
  for (unsigned i = 0; i < kNames.size(); ++i) {
    if (part.size() >= 3 && kNames[i].starts_with(to_upper(part))) return i + 1;
  }
  return 0;
}

unsigned small_number(std::string_view part) {
  return part.size() <= 2 ? parse_count(part).value_or(0) : 0;
}

bool is_compact(std::string_view text) { return text.size() == 8 && parse_count(text); }

/// The year, then the month and the day as far as they are written, without a time of day.
std::vector<std::string> parts_of(std::string_view whole) {
  const std::size_t colon = whole.find(':');
  std::string text(
      whole.substr(0, colon == std::string::npos ? colon : whole.find_last_of("T ", colon)));
  if (is_compact(text)) return {text.substr(0, 4), text.substr(4, 2), text.substr(6)};

  static const boost::regex kJoints(
      R"((?<=\d)(?:st|nd|rd|th)\b|(?<=\d)(?=[a-z]{3})|(?<=[a-z]{3})(?=\d))", boost::regex::icase);
  if (std::ranges::any_of(text, is_letter)) text = boost::regex_replace(text, kJoints, " ");
  std::vector<std::string> parts;
  for (const std::string_view part : split(text, "-/._, ")) parts.emplace_back(part);

  // A month in letters leaves no doubt about the order.
  const auto month = std::ranges::find_if(parts, month_named);
  if (month != parts.end() && is_year(parts.back())) {
    std::iter_swap(month, parts.end() - 2);
    std::ranges::reverse(parts);
  }
  return parts;
}

std::optional<double> decimal_in(std::string_view text) {
  std::string decimal(text);
  std::ranges::replace(decimal, ',', '.');
  return parse_number(decimal);
}

Date parse_one(std::string_view text) {
  if (const auto year = decimal_in(text); year && !is_compact(text)) {
    return {*year, *year, is_year(text) ? Date::kBareYear : Date::kDecimal};
  }
  const std::vector<std::string> parts = parts_of(text);
  if (std::ranges::any_of(parts, month_named) && std::ranges::none_of(parts, is_year)) {
    fail("{} needs a year of four digits", shown(text));
  }
  if (parts.size() == 2 && std::ranges::all_of(parts, is_year)) {
    fail("{} is not a date; a span of years is written {}/{}", shown(text), parts[0], parts[1]);
  }
  if (parts.size() < 2 || parts.size() > 3 || !is_year(parts[0]) || text[0] == '-') {
    fail(
        "{} is neither a decimal year nor a date with the year first or the month in letters, such "
        "as 2004-07-02 or 2 Jul 2004",
        shown(text));
  }

  const int number = static_cast<int>(parse_count(parts[0]).value());
  const bool has_day = parts.size() == 3 && !is_unknown(parts[2]);
  if (is_unknown(parts[1]) && !has_day) return {1.0 * number, number + 1.0, Date::kCalendarSpan};
  const chrono::year year(number);
  const chrono::month month(std::max(month_named(parts[1]), small_number(parts[1])));
  const chrono::year_month_day first =
      year / month / chrono::day(has_day ? small_number(parts[2]) : 1);
  if (!first.ok()) fail("the calendar has no {}", shown(text));

  const auto before = (chrono::sys_days(first) - chrono::sys_days(year / 1 / 1)).count();
  const unsigned span = has_day ? 1 : static_cast<unsigned>((year / month / chrono::last).day());
  const auto after = [&](double days) { return number + days / (year.is_leap() ? 366 : 365); };
  if (!has_day) return {after(before), after(before + span), Date::kCalendarSpan};
  return {after(before + 0.5), after(before + 0.5), Date::kDay};
}

/// Of `[a:b]`, `[a TO b]` or `a/b`, if it is one of these.
std::optional<std::pair<std::string, std::string>> ends_of(std::string_view text) {
  constexpr std::size_t kLongestRange = 100;
  static const boost::regex kRange(
      R"((?|\[\s*([^:]*?)\s*:\s*([^:]*?)\s*\]|\[?\s*(.+?)\s+to\s+(.+?)\s*\]?|([^/]*\d{4}[^/]*?)\s*/\s*([^/]*\d{4}[^/]*)))",
      boost::regex::icase);
  boost::cmatch ends;
  if (text.size() > kLongestRange || text.find_first_of("[/ ") == std::string_view::npos ||
      !boost::regex_match(text.data(), text.data() + text.size(), ends, kRange)) {
    return std::nullopt;
  }
  return std::pair(ends.str(1), ends.str(2));
}

}  // namespace

Date parse_date(std::string_view text) {
  text = trimmed(text);
  const auto ends = ends_of(text);
  if (!ends) return parse_one(text);
  const Date first = parse_one(ends->first).among_calendar_dates();
  const Date last = parse_one(ends->second).among_calendar_dates();
  if (first.low > last.high || (first.low == last.high && last.is_span())) {
    fail("the span {} runs backwards", shown(text));
  }

  // A day stands for its middle, but counts whole beside an end that does.
  const auto half = [&](const Date& end) {
    return end.form == Date::kDay && first.form != last.form ? 0.5 / 365 : 0;
  };
  return {first.low - half(first), last.high + half(last),
          first.is_calendar() || last.is_calendar() ? Date::kCalendarSpan : Date::kDecimalSpan};
}

Date parse_age(std::string_view text) {
  text = trimmed(text);
  const auto ends = ends_of(text);
  const std::optional<double> first = decimal_in(ends ? ends->first : text);
  const std::optional<double> last = ends ? decimal_in(ends->second) : first;
  if (!first || !last) fail("{} is not a time before the present", shown(text));
  return {-std::max(*first, *last), -std::min(*first, *last),
          ends ? Date::kDecimalSpan : Date::kDecimal};
}

}  // namespace felsen
