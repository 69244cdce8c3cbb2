// The dates of tips, as decimal years.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "felsen/io.h"
#include "src/io/calendar.h"
#include "src/io/text.h"

namespace felsen {

/// Gathers one date for each tip. It throws `InputError`.
class DateCollector {
 public:
  /// `tips` must outlive this. Ages count back from the present, which is the year 0.
  DateCollector(const std::vector<std::string>& tips, bool are_ages, std::string source)
      : tips_(tips), are_ages_(are_ages), source_(std::move(source)), dates_(tips.size()) {}

  /// A word for an unknown date, such as `?`, is passed over.
  void add(std::size_t tip, std::string_view text);

  /// For each tip that has one.
  std::vector<std::optional<Date>> dates(const Warn& warn) const;
  /// For every tip. A span stands for its middle.
  std::vector<double> middles(const Warn& warn) const;
  /// The same two by name.
  DateRanges ranges(const Warn& warn) const;
  std::map<std::string, double> named_middles(const Warn& warn) const;

 private:
  const std::vector<std::string>& tips_;
  bool are_ages_;
  std::string source_;
  std::vector<std::optional<Date>> dates_;
};

/// Rows of other names are passed over.
DateCollector dates_from_table(Text text, const std::vector<std::string>& tips,
                               bool are_ages = false);

/// From the one group of a regular expression, which is searched for in each name.
DateCollector dates_from_names(const std::string& pattern, const std::vector<std::string>& tips,
                               bool are_ages = false);

}  // namespace felsen
