// The dates of tips, as decimal years.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "felsen/error.h"
#include "src/io/calendar.h"
#include "src/io/text.h"

namespace felsen {

/// Gathers one date for each tip. It throws `InputError`.
class DateCollector {
 public:
  /// `tips` must outlive this. Ages count back from the present, which is the year 0.
  DateCollector(const std::vector<std::string>& tips, bool are_ages)
      : tips_(tips), are_ages_(are_ages), dates_(tips.size()) {}

  void add(std::size_t tip, std::string_view text);
  /// A span stands for its middle.
  std::vector<double> finish(const std::string& source, const Warn& warn) const;

 private:
  const std::vector<std::string>& tips_;
  bool are_ages_;
  std::vector<std::optional<Date>> dates_;
};

/// One for each tip, from a table. Rows of other names are passed over.
std::vector<double> dates_from_table(Text text, const std::vector<std::string>& tips,
                                     const Warn& warn, bool are_ages = false);

/// The same from the one group of a regular expression, which is searched for in each name.
std::vector<double> dates_from_names(const std::string& pattern,
                                     const std::vector<std::string>& tips, const Warn& warn,
                                     bool are_ages = false);

}  // namespace felsen
