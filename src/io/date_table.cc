// Finding the names and the dates in a table.

#include <algorithm>
#include <unordered_map>

#include "src/io/dates.h"
#include "src/io/table.h"
#include "src/phylo/names.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

/// Finds the tip that a cell names, by the rules for sequences.
class TipIndex {
 public:
  struct Match {
    std::size_t tip;
    /// Whether it took the loosest rule.
    bool is_rewritten = false;
  };

  explicit TipIndex(const std::vector<std::string>& tips) {
    for (std::size_t i = 0; i < tips.size(); ++i) {
      exact_[tips[i]] = i;
      if (table_cell(tips[i]).starts_with('\'')) exact_.emplace("'" + tips[i], i);
      const auto [entry, is_new] = loose_.emplace(loosened(tips[i]), Match{i});
      if (!is_new) entry->second.reset();
      rewritten_.add(tips[i], i);
    }
  }

  std::optional<Match> find(const std::string& cell) const {
    if (const auto same = exact_.find(cell); same != exact_.end()) return Match{same->second};
    if (const auto similar = loose_.find(loosened(cell)); similar != loose_.end())
      return similar->second;
    const std::vector<std::size_t> tips = rewritten_.find(loosened(cell));
    return tips.size() == 1 ? std::optional(Match{tips[0], true}) : std::nullopt;
  }

 private:
  static std::string loosened(std::string_view name) {
    const bool is_quoted = name.size() > 2 && name.front() == '\'' && name.back() == '\'';
    return with_underscores(is_quoted ? name.substr(1, name.size() - 2) : name);
  }

  std::unordered_map<std::string, std::size_t> exact_;
  std::unordered_map<std::string, std::optional<Match>> loose_;
  RewrittenNames rewritten_;
};

bool is_date(const std::string& cell) {
  try {
    parse_date(cell);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

bool looks_like_year(const std::string& cell) {
  return cell.size() >= 4 && parse_count(cell.substr(0, 4));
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

/// By the tips' names or, if more are found so, by their first words, as FASTA headers have them.
std::pair<TipIndex, Table> match_rows(std::string_view content,
                                      const std::vector<std::string>& tips) {
  std::vector<std::string> words;
  for (const std::string& tip : tips) words.push_back(tip.substr(0, tip.find_first_of(" \t")));
  std::pair<TipIndex, Table> best(TipIndex{tips}, {});
  best.second = find_names(content, best.first);
  if (best.second.matches >= tips.size() || places_of(words).size() < words.size()) return best;
  TipIndex by_word(words);
  Table table = find_names(content, by_word);
  return table.matches > best.second.matches ? std::pair(std::move(by_word), std::move(table))
                                             : best;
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
      scores[i] += !is_date(cell)                           ? 1
                   : !parse_number(cell) && cell.size() > 6 ? 16
                   : looks_like_year(cell)                  ? 8
                                                            : 4;
    }
  }
  std::vector<std::size_t> columns;
  for (std::size_t i = 0; i < scores.size(); ++i) {
    if (scores[i] == std::ranges::max(scores)) columns.push_back(i);
  }
  return columns;
}

/// Spaces part the words of `18 Apr 2012` as they part the cells.
void join_words_of_dates(Table& table) {
  for (TableRow& row : table.rows) {
    std::vector<std::string>& cells = row.cells;
    for (std::size_t i = table.name_column + 1; i < cells.size(); ++i) {
      for (std::size_t end = std::min(i + 3, cells.size()); end > i + 1; --end) {
        const std::string joined = join({cells.begin() + i, cells.begin() + end}, " ");
        if (std::ranges::none_of(joined, is_letter) || !is_date(joined)) continue;
        cells[i] = joined;
        cells.erase(cells.begin() + i + 1, cells.begin() + end);
        break;
      }
    }
  }
}

/// Those titled "age", maybe with a unit.
std::vector<std::size_t> age_columns_in(TableRow header) {
  for (std::string& title : header.cells)
    title.resize(std::min(title.find_first_of(" _([,", 1), title.size()));
  return columns_titled(header, "AGE AGES");
}

struct DateColumn {
  std::size_t number;
  bool holds_ages;
};

/// A column titled "age" serves if ages are asked for, or if no other has dates.
DateColumn find_dates(const Text& text, const Table& table, const std::optional<TableRow>& header,
                      const TipIndex& index, bool are_ages) {
  const TableRow titles = header.value_or(TableRow{});
  const std::vector<std::size_t> ages = age_columns_in(titles);
  if (are_ages && ages.size() == 1) return {ages[0], true};

  std::vector<std::size_t> columns = date_columns_in(titles);
  std::erase(columns, table.name_column);
  if (columns.empty()) {
    columns = date_columns_by_content(table, index);
    const auto has_calendar_date = [&](const TableRow& row) {
      const std::string& cell = cell_at(row, columns[0]);
      return is_date(cell) && (parse_date(cell).is_calendar() || looks_like_year(cell));
    };
    if (ages.size() == 1 &&
        (columns == ages || std::ranges::none_of(table.rows, has_calendar_date))) {
      return {ages[0], true};
    }
  }
  if (columns.size() > 1) {
    text.fail_at(titles.line,
                 "columns {} and {} may both hold the dates; give one the header 'date'",
                 columns[0] + 1, columns[1] + 1);
  }
  return {columns[0], are_ages};
}

}  // namespace

DateCollector dates_from_table(Text text, const std::vector<std::string>& tips, bool are_ages) {
  auto [index, table] = match_rows(text.read_all(), tips);
  if (table.matches == 0) return {tips, are_ages, text.name()};
  if (table.separator == ' ') join_words_of_dates(table);
  const std::optional<TableRow> header = take_header(table, index);
  const auto [column, holds_ages] = find_dates(text, table, header, index, are_ages);

  // A row that matches a tip only loosely is another's, if the tip has one of its own.
  std::vector<bool> has_own_row(tips.size());
  for (const TableRow& row : table.rows) {
    const auto match = index.find(cell_at(row, table.name_column));
    if (match && !match->is_rewritten) has_own_row[match->tip] = true;
  }

  DateCollector dates(tips, holds_ages, text.name());
  for (const TableRow& row : table.rows) {
    const auto match = index.find(cell_at(row, table.name_column));
    const std::string cell = date_in(row, column, header);
    if (!match || cell.empty() || (match->is_rewritten && has_own_row[match->tip])) continue;
    const bool has_unnamed_next = !header || column + 1 == header->cells.size();
    if (table.separator == ',' && has_unnamed_next && parse_count(cell) &&
        parse_count(cell_at(row, column + 1))) {
      text.fail_at(row.line, "the date of {} seems to have a decimal comma; it needs a point",
                   shown(tips[match->tip]));
    }
    at_place(place_in(text.name(), row.line), [&] { dates.add(match->tip, cell); });
  }
  return dates;
}

}  // namespace felsen
