#include "src/io/dates.h"

#include <algorithm>

#include "felsen/io.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

bool is_unknown(std::string_view text) {
  const std::string word = to_upper(trimmed(text));
  return word.find_first_not_of("?X-") == std::string::npos ||
         std::ranges::count(split("NA N/A NAN NONE UNKNOWN"), word) > 0;
}

}  // namespace

void DateCollector::add(std::size_t tip, std::string_view text) {
  if (is_unknown(text)) return;
  const Date date = at_place("the date of " + shown(tips_[tip]),
                             [&] { return are_ages_ ? parse_age(text) : parse_date(text); });
  if (dates_[tip] && dates_[tip]->middle() != date.middle()) {
    fail("the tip {} has two different dates", shown(tips_[tip]));
  }
  dates_[tip] = date;
}

std::vector<std::optional<Date>> DateCollector::dates(const Warn& warn) const {
  const bool has_calendar =
      std::ranges::any_of(dates_, [](const auto& date) { return date && date->is_calendar(); });
  std::vector<std::optional<Date>> all = dates_;
  double latest = 0;
  for (std::optional<Date>& date : all) {
    if (!date) continue;
    if (has_calendar) date = date->among_calendar_dates();
    latest = std::max(latest, date->middle());
  }
  if (latest > 9999) {
    tell(warn,
         "{}: {} is read as a year; if it is a spreadsheet's serial date, a count of days, save "
         "the dates as text",
         source_, latest);
  }
  return all;
}

std::vector<double> DateCollector::middles(const Warn& warn) const {
  std::vector<double> years;
  std::vector<std::string> missing;
  std::vector<std::string> spans;
  for (std::size_t i = 0; const std::optional<Date>& date : dates(warn)) {
    date ? years.push_back(date->middle()) : missing.push_back(tips_[i]);
    if (date && date->is_span()) spans.push_back(tips_[i]);
    ++i;
  }
  if (!missing.empty()) fail("{}: there is no date for {}", source_, shown_list(missing));
  if (!spans.empty()) {
    tell(warn, "{}: the middle of the month, year or span is taken for {}", source_,
         shown_list(spans));
  }
  return years;
}

DateRanges DateCollector::ranges(const Warn& warn) const {
  DateRanges named;
  for (std::size_t i = 0; const std::optional<Date>& date : dates(warn)) {
    if (date) {
      named[tips_[i]] = date->is_span() ? Interval{date->low, date->high}
                                        : Interval{date->middle(), date->middle()};
    }
    ++i;
  }
  if (named.empty()) fail("{}: there is no date for {}", source_, shown_list(tips_));
  return named;
}

std::map<std::string, double> DateCollector::named_middles(const Warn& warn) const {
  std::map<std::string, double> named;
  for (std::size_t i = 0; const double year : middles(warn)) named[tips_[i++]] = year;
  return named;
}

std::map<std::string, double> read_dates(const std::filesystem::path& path,
                                         const std::vector<std::string>& tips, const Warn& warn,
                                         bool are_ages) {
  return dates_from_table(Text::open(path), tips, are_ages).named_middles(warn);
}

std::map<std::string, double> dates_in_names(const std::string& pattern,
                                             const std::vector<std::string>& tips, const Warn& warn,
                                             bool are_ages) {
  return dates_from_names(pattern, tips, are_ages).named_middles(warn);
}

DateRanges read_date_ranges(const std::filesystem::path& path, const std::vector<std::string>& tips,
                            const Warn& warn, bool are_ages) {
  return dates_from_table(Text::open(path), tips, are_ages).ranges(warn);
}

DateRanges date_ranges_in_names(const std::string& pattern, const std::vector<std::string>& tips,
                                const Warn& warn, bool are_ages) {
  return dates_from_names(pattern, tips, are_ages).ranges(warn);
}

}  // namespace felsen
