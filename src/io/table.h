// Tables as spreadsheets save them.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace felsen {

struct TableRow {
  std::size_t line;
  /// Without their quotes, or the spaces around them.
  std::vector<std::string> cells;
};

/// The rows that are not blank. A separator of ' ' stands for any run of spaces.
std::vector<TableRow> split_table(std::string_view text, char separator);

/// A cell of a tab-separated file that no reader takes for more than text.
std::string table_cell(std::string_view text);
/// The same for readers that know quotes, so that it can keep those of the text.
std::string quoted_cell(std::string_view text);

}  // namespace felsen
