#include "src/io/dates.h"

#include <algorithm>
#include <boost/regex.hpp>
#include <iterator>
#include <optional>
#include <unordered_map>

#include "felsen/io.h"
#include "src/io/table.h"
#include "src/support/limits.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

/// Finds the tip that a cell names: exactly, or but for quotes and underscores for spaces.
class TipIndex {
 public:
  explicit TipIndex(const std::vector<std::string>& tips) {
    for (std::size_t i = 0; i < tips.size(); ++i) {
      exact_.emplace(tips[i], i);
      const auto [entry, is_new] = loose_.emplace(loosened(tips[i]), i);
      if (!is_new) entry->second.reset();
    }
  }

  std::optional<std::size_t> find(const std::string& cell) const {
    if (const auto same = exact_.find(cell); same != exact_.end()) return same->second;
    const auto similar = loose_.find(loosened(cell));
    return similar == loose_.end() ? std::nullopt : similar->second;
  }

 private:
  static std::string loosened(std::string_view name) {
    const bool is_quoted = name.size() > 2 && name.front() == '\'' && name.back() == '\'';
    return with_underscores(is_quoted ? name.substr(1, name.size() - 2) : name);
  }

  std::unordered_map<std::string_view, std::size_t> exact_;
  std::unordered_map<std::string, std::optional<std::size_t>> loose_;
};

bool is_date(const std::string& cell) {
  try {
    parse_date(cell);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

const std::string& cell_at(const TableRow& row, std::size_t column) {
  static const std::string kEmpty;
  return column < row.cells.size() ? row.cells[column] : kEmpty;
}

struct Table {
  std::vector<TableRow> rows;
  char separator = ',';
  std::size_t name_column = 0;
  /// The rows that name a tip there, and have another cell.
  std::size_t matches = 0;
};

/// The separator and the column under which most tips are found.
Table find_names(std::string_view content, const TipIndex& index) {
  Table best;
  for (const char separator : {'\t', ';', ',', ' '}) {
    std::vector<TableRow> rows = split_table(content, separator);
    std::vector<std::size_t> counts(1);
    for (const TableRow& row : rows) {
      counts.resize(std::max(counts.size(), row.cells.size()));
      for (std::size_t i = 0; row.cells.size() > 1 && i < row.cells.size(); ++i) {
        if (index.find(row.cells[i])) ++counts[i];
      }
    }
    const auto most = std::ranges::max_element(counts);
    if (*most <= best.matches) continue;
    best = {std::move(rows), separator, static_cast<std::size_t>(most - counts.begin()), *most};
  }
  return best;
}

/// A header's cell in capitals, without a leading `#`.
std::string title_at(const TableRow& row, std::size_t column) {
  const std::string_view cell = cell_at(row, column);
  return to_upper(trimmed(cell.substr(cell.starts_with('#'))));
}

/// The columns whose titles are one of `words`, or if `is_loose` hold one.
std::vector<std::size_t> columns_titled(const TableRow& header, std::string_view words,
                                        bool is_loose = false) {
  std::vector<std::size_t> columns;
  for (std::size_t i = 0; i < header.cells.size(); ++i) {
    const std::string title = title_at(header, i);
    const auto fits = [&](std::string_view word) {
      return is_loose ? title.find(word) != std::string::npos : title == word;
    };
    if (std::ranges::any_of(split(words), fits)) columns.push_back(i);
  }
  return columns;
}

/// Those titled "date", or else in words such as "collection date". Dates of other events are not.
std::vector<std::size_t> date_columns_in(const TableRow& header) {
  if (auto exact = columns_titled(header, "DATE DATES"); !exact.empty()) return exact;
  const auto others = columns_titled(header, "SUBMI RELEAS UPDAT VALID CANDID PUBLI BIRTH", true);
  const auto of_sampling = columns_titled(header, "COLLECT SAMPL", true);
  std::vector<std::size_t> dates;
  std::ranges::set_difference(columns_titled(header, "DATE", true), others,
                              std::back_inserter(dates));
  std::vector<std::size_t> both;
  std::ranges::set_intersection(dates, of_sampling, std::back_inserter(both));
  if (!both.empty()) return both;
  return dates.empty() ? columns_titled(header, "COLLECTED SAMPLED YEAR") : dates;
}

/// Above the first tip: the last row that has a title for names or dates, or else has no date.
/// Its title for names, if it has one, settles that column.
std::optional<TableRow> take_header(Table& table, const TipIndex& index) {
  constexpr std::string_view kNames = "NAME NAMES STRAIN TAXON TAXA";
  std::optional<TableRow> header;
  bool is_titled = false;
  for (const TableRow& row : table.rows) {
    if (index.find(cell_at(row, table.name_column))) break;
    const bool has_title = !columns_titled(row, std::string(kNames) + " DATE").empty();
    if (row.cells.size() < 2 ||
        (!has_title && (is_titled || std::ranges::any_of(row.cells, is_date)))) {
      continue;
    }
    header = row;
    is_titled = has_title;
  }
  if (!header) return header;
  for (const std::size_t column : columns_titled(*header, kNames)) {
    const auto names_tip = [&](const TableRow& row) {
      return index.find(cell_at(row, column)).has_value();
    };
    if (column == table.name_column || std::ranges::any_of(table.rows, names_tip)) {
      // Of several such titles, the one with the most tips stays.
      if (std::ranges::count(columns_titled(*header, kNames), table.name_column) == 0) {
        table.name_column = column;
      }
      return header;
    }
  }
  // R writes no title for the column of row numbers, or of row names.
  const bool is_one_short = table.rows.back().cells.size() == header->cells.size() + 1;
  const std::vector<std::size_t> names = columns_titled(*header, kNames);
  if (is_one_short && (names.empty() ? table.name_column == 0 &&
                                           date_columns_in(*header) == std::vector<std::size_t>{0}
                                     : names[0] + 1 == table.name_column)) {
    header->cells.emplace(header->cells.begin());
  }
  return header;
}

/// With the month and the day, if a year has columns for them.
std::string date_in(const TableRow& row, std::size_t column,
                    const std::optional<TableRow>& header) {
  std::string date = cell_at(row, column);
  if (!header || title_at(*header, column) != "YEAR" || date.empty()) return date;
  for (const char* title : {"MONTH", "DAY"}) {
    const std::vector<std::size_t> part = columns_titled(*header, title);
    if (part.empty()) break;
    date += "-" + (cell_at(row, part[0]).empty() ? "XX" : cell_at(row, part[0]));
  }
  return date;
}

/// Without a header: the columns in which most tips have a date, calendar dates before numbers.
std::vector<std::size_t> date_columns_by_content(const Table& table, const TipIndex& index) {
  std::vector<std::size_t> scores(2);
  for (const TableRow& row : table.rows) {
    if (!index.find(cell_at(row, table.name_column))) continue;
    scores.resize(std::max(scores.size(), row.cells.size()));
    for (std::size_t i = 0; i < row.cells.size(); ++i) {
      if (i == table.name_column) continue;
      const std::string& cell = row.cells[i];
      const bool has_year = cell.size() >= 4 && parse_count(cell.substr(0, 4));
      scores[i] += !is_date(cell) ? 1 : !has_year ? 4 : parse_number(cell) ? 8 : 16;
    }
  }
  std::vector<std::size_t> columns;
  for (std::size_t i = 0; i < scores.size(); ++i) {
    if (scores[i] == std::ranges::max(scores)) columns.push_back(i);
  }
  return columns;
}

class Collector {
 public:
  explicit Collector(const std::vector<std::string>& tips) : tips_(tips), years_(tips.size()) {}

  void add(std::size_t tip, std::string_view text) {
    const Date date =
        at_place("the date of " + shown(tips_[tip]), [&] { return parse_date(text); });
    if (years_[tip] && *years_[tip] != date.year) {
      fail("the tip {} has two different dates", shown(tips_[tip]));
    }
    if (date.is_span && !years_[tip]) spans_.push_back(tips_[tip]);
    years_[tip] = date.year;
  }

  std::vector<double> finish(const std::string& source, const Warn& warn) const {
    std::vector<double> years;
    std::vector<std::string> missing;
    for (std::size_t i = 0; i < tips_.size(); ++i) {
      years_[i] ? years.push_back(*years_[i]) : missing.push_back(tips_[i]);
    }
    if (!missing.empty()) fail("{}: there is no date for {}", source, shown_list(missing));
    if (!spans_.empty()) {
      tell(warn, "{}: the middle of the month or year is taken for {}", source, shown_list(spans_));
    }
    if (std::ranges::max(years) > 9999) {
      tell(warn,
           "{}: {} is taken as a year; if it is a spreadsheet's day number, save dates as text",
           source, std::ranges::max(years));
    }
    return years;
  }

 private:
  const std::vector<std::string>& tips_;
  std::vector<std::optional<double>> years_;
  std::vector<std::string> spans_;
};

/// Boost reads Perl's syntax, in which these few parts of ECMAScript mean something else.
std::string in_perl_syntax(const std::string& pattern) {
  static const boost::regex kParts(R"(\\u00([[:xdigit:]]{2})|\\([<>`'])|(\[\^\])|(\[\])|\\.)");
  return boost::regex_replace(pattern, kParts, [](const boost::smatch& part) -> std::string {
    if (part[1].matched) return "\\x" + part.str(1);
    if (part[2].matched) return part.str(2);
    return part[3].matched ? R"([\s\S])" : part[4].matched ? "(?!)" : part.str();
  });
}

boost::regex compiled(const std::string& pattern, const std::string& source) {
  try {
    boost::regex expression(in_perl_syntax(pattern),
                            boost::regex::ECMAScript | boost::regex::no_mod_m);
    if (expression.mark_count() == 1) return expression;
    fail("{} must have one group in parentheses, and has {}", source, expression.mark_count());
  } catch (const boost::regex_error& error) {
    fail("{} is not a regular expression: {}", source, error.what());
  }
}

std::map<std::string, double> by_name(const std::vector<std::string>& tips,
                                      const std::vector<double>& dates) {
  std::map<std::string, double> named;
  for (std::size_t i = 0; i < tips.size(); ++i) named[tips[i]] = dates[i];
  return named;
}

}  // namespace

std::vector<double> dates_from_table(Text text, const std::vector<std::string>& tips,
                                     const Warn& warn) {
  const TipIndex index(tips);
  Table table = find_names(text.read_all(), index);
  Collector dates(tips);
  if (table.matches == 0) return dates.finish(text.name(), warn);

  const std::optional<TableRow> header = take_header(table, index);
  std::vector<std::size_t> columns = header ? date_columns_in(*header) : std::vector<std::size_t>();
  std::erase(columns, table.name_column);
  if (columns.empty()) columns = date_columns_by_content(table, index);
  if (columns.size() > 1) {
    text.fail_at(header ? header->line : 0,
                 "columns {} and {} may both hold the dates; give one the header 'date'",
                 columns[0] + 1, columns[1] + 1);
  }
  for (const TableRow& row : table.rows) {
    const std::optional<std::size_t> tip = index.find(cell_at(row, table.name_column));
    const std::string cell = date_in(row, columns[0], header);
    if (!tip || cell.empty()) continue;
    const bool has_unnamed_next = !header || columns[0] + 1 == header->cells.size();
    if (table.separator == ',' && has_unnamed_next && parse_count(cell) &&
        parse_count(cell_at(row, columns[0] + 1))) {
      text.fail_at(row.line, "the date of {} seems to have a decimal comma; it needs a point",
                   shown(tips[*tip]));
    }
    at_place(place_in(text.name(), row.line), [&] { dates.add(*tip, cell); });
  }
  return dates.finish(text.name(), warn);
}

std::vector<double> dates_from_names(const std::string& pattern,
                                     const std::vector<std::string>& tips, const Warn& warn) {
  const std::string source = "the pattern " + shown(pattern);
  if (pattern.size() > limits::kPatternBytes) fail("{} is too long", source);
  const boost::regex expression = compiled(pattern, source);
  Collector dates(tips);
  for (std::size_t i = 0; i < tips.size(); ++i) {
    boost::smatch match;
    try {
      if (!boost::regex_search(tips[i], match, expression) || match.length(1) == 0) continue;
    } catch (const std::runtime_error&) {
      fail("{} backtracks without end on the name {}; remove its nested repeats", source,
           shown(tips[i]));
    }
    at_place(source, [&] { dates.add(i, match.str(1)); });
  }
  return dates.finish(source, warn);
}

std::map<std::string, double> read_dates(const std::filesystem::path& path,
                                         const std::vector<std::string>& tips, const Warn& warn) {
  return by_name(tips, dates_from_table(Text::open(path), tips, warn));
}

std::map<std::string, double> dates_in_names(const std::string& pattern,
                                             const std::vector<std::string>& tips,
                                             const Warn& warn) {
  return by_name(tips, dates_from_names(pattern, tips, warn));
}

}  // namespace felsen
