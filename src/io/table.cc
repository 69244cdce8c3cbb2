#include "src/io/table.h"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "src/support/strings.h"

namespace felsen {
namespace {

/// Takes one cell from the front of `rest`. A quote that is never closed is an ordinary character.
std::string take_cell(std::string_view& rest, char separator) {
  rest.remove_prefix(std::min(rest.find_first_not_of(' '), rest.size()));
  std::string cell;
  if (rest.starts_with('"')) {
    std::size_t at = 1;
    for (; at < rest.size() && (rest[at] != '"' || rest.substr(at).starts_with("\"\"")); ++at) {
      cell += rest[at];
      if (rest[at] == '"') ++at;
    }
    at < rest.size() ? rest.remove_prefix(at + 1) : cell.clear();
  }
  const std::size_t end = std::min(rest.find_first_of(std::string{separator, '\n'}), rest.size());
  cell += rest.substr(0, end);
  rest.remove_prefix(end);
  return std::string(trimmed(cell));
}

std::string inert(std::string_view text) {
  std::string cell(text);
  std::ranges::replace_if(cell, [](unsigned char c) { return c < ' '; }, '_');
  // A spreadsheet would run what starts so.
  return cell.find_first_of("=+-@") == 0 ? "'" + cell : cell;
}

}  // namespace

std::vector<TableRow> split_table(std::string_view text, char separator) {
  std::vector<TableRow> rows;
  for (std::size_t line = 1; !text.empty();) {
    const std::string_view start = text;
    TableRow row{line, {}};
    for (bool has_more = true; has_more;) {
      row.cells.push_back(take_cell(text, separator));
      has_more = text.starts_with(separator);
      if (!text.empty()) text.remove_prefix(1);
    }
    line += std::ranges::count(start.substr(0, start.size() - text.size()), '\n');
    while (!row.cells.empty() && row.cells.back().empty()) row.cells.pop_back();
    if (!row.cells.empty()) rows.push_back(std::move(row));
  }
  return rows;
}

std::string table_cell(std::string_view text) {
  std::string cell = inert(text);
  std::ranges::replace(cell, '"', '_');
  return cell;
}

std::string quoted_cell(std::string_view text) {
  if (text.find('"') == std::string_view::npos) return inert(text);
  return (std::ostringstream() << std::quoted(inert(text), '"', '"')).str();
}

}  // namespace felsen
