// Dates as people write them.
#pragma once

#include <cstdint>
#include <string_view>

namespace felsen {

struct Date {
  enum Form : std::uint8_t {
    kDecimal,
    /// Digits alone. It is the start of that year, unless it stands among calendar dates.
    kBareYear,
    kDay,
    /// A month, a whole year, or a range with such an end or with days.
    kCalendarSpan,
    kDecimalSpan,
  };

  double middle() const { return (low + high) / 2; }
  bool is_calendar() const { return form == kDay || form == kCalendarSpan; }
  bool is_span() const { return form == kCalendarSpan || form == kDecimalSpan; }
  /// The same, with a bare year counted whole.
  Date among_calendar_dates() const {
    return form == kBareYear ? Date{low, low + 1, kCalendarSpan} : *this;
  }

  /// Decimal years.
  double low;
  double high;
  Form form = kDecimal;
};

/// docs/files.md lists the forms. Throws `InputError`.
Date parse_date(std::string_view text);

/// A time before the present, or a range of such times, as years from the present.
Date parse_age(std::string_view text);

}  // namespace felsen
