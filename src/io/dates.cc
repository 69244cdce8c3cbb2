#include "src/io/dates.h"

#include <algorithm>

#include "felsen/io.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

std::map<std::string, double> by_name(const std::vector<std::string>& tips,
                                      const std::vector<double>& dates) {
  std::map<std::string, double> named;
  for (std::size_t i = 0; i < tips.size(); ++i) named[tips[i]] = dates[i];
  return named;
}

}  // namespace

void DateCollector::add(std::size_t tip, std::string_view text) {
  const Date date = at_place("the date of " + shown(tips_[tip]),
                             [&] { return are_ages_ ? parse_age(text) : parse_date(text); });
  if (dates_[tip] && dates_[tip]->middle() != date.middle()) {
    fail("the tip {} has two different dates", shown(tips_[tip]));
  }
  dates_[tip] = date;
}

std::vector<double> DateCollector::finish(const std::string& source, const Warn& warn) const {
  const bool has_calendar =
      std::ranges::any_of(dates_, [](const auto& date) { return date && date->is_calendar(); });
  std::vector<double> years;
  std::vector<std::string> missing;
  std::vector<std::string> spans;
  for (std::size_t i = 0; i < tips_.size(); ++i) {
    const std::optional<Date>& given = dates_[i];
    if (!given) {
      missing.push_back(tips_[i]);
      continue;
    }
    const Date date = has_calendar ? given->among_calendar_dates() : *given;
    years.push_back(date.middle());
    if (date.is_span()) spans.push_back(tips_[i]);
  }

  if (!missing.empty()) fail("{}: there is no date for {}", source, shown_list(missing));
  if (!spans.empty()) {
    tell(warn, "{}: the middle of the month, year or span is taken for {}", source,
         shown_list(spans));
  }
  if (!years.empty() && std::ranges::max(years) > 9999) {
    tell(warn,
         "{}: {} is read as a year; if it is a spreadsheet's serial date, a count of days, save "
         "the dates as text",
         source, std::ranges::max(years));
  }
  return years;
}

std::map<std::string, double> read_dates(const std::filesystem::path& path,
                                         const std::vector<std::string>& tips, const Warn& warn,
                                         bool are_ages) {
  return by_name(tips, dates_from_table(Text::open(path), tips, warn, are_ages));
}

std::map<std::string, double> dates_in_names(const std::string& pattern,
                                             const std::vector<std::string>& tips, const Warn& warn,
                                             bool are_ages) {
  return by_name(tips, dates_from_names(pattern, tips, warn, are_ages));
}

}  // namespace felsen
