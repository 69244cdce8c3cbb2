// Lists of sites, and the partition files of RAxML and NEXUS.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/io/text.h"

namespace felsen {

/// Columns of an alignment, from 0 and ascending.
using Columns = std::vector<std::size_t>;

/// Reads a list such as `1-999\3, 1000-.`, counted from 1, in which `named` sets, keyed in upper
/// case, may stand too.
Columns parse_sites(std::string_view text, std::size_t length,
                    const std::map<std::string, Columns>& named = {});

struct PartitionEntry {
  std::string name;
  Columns columns;
  /// A model string, or whatever label stood in its place. It may be empty.
  std::string model;
  double relative_rate = 1;
  std::optional<int> genetic_code;
  std::string place;
};

/// Where the columns of one file stand among those of all.
struct ColumnBlock {
  std::size_t first;
  std::size_t length;
};

/// The partitions of an alignment of `length` columns, and of the files that NEXUS charsets name,
/// which `locate` is asked for.
std::vector<PartitionEntry> read_partitions(
    Text text, std::size_t length,
    const std::function<ColumnBlock(const std::string&)>& locate = {});

}  // namespace felsen
