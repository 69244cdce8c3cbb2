// The dates of tips, as decimal years.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "src/io/text.h"

namespace felsen {

struct Date {
  double year;
  /// Whether only the month or the year is known, of which this is the middle.
  bool is_span = false;
};

/// A decimal year, or a calendar date with the year first, at its midday. Throws `InputError`.
Date parse_date(std::string_view text);

/// One for each tip, from a table. Rows of other names are passed over.
std::vector<double> dates_from_table(Text text, const std::vector<std::string>& tips,
                                     const Warn& warn);
/// The same from the one group of a regular expression, which is searched for in each name.
std::vector<double> dates_from_names(const std::string& pattern,
                                     const std::vector<std::string>& tips, const Warn& warn);

}  // namespace felsen
