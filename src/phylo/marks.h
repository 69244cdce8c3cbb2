// PAML's marks on branches.
#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "felsen/alignment.h"
#include "felsen/tree.h"

namespace felsen {

/// A label that ends in `#1` or `$1`.
struct MarkedLabel {
  std::string_view rest;
  int mark;
  /// Whether it is for every branch of the clade that has none of its own.
  bool is_for_clade;
};

std::optional<MarkedLabel> split_mark(std::string_view label);

/// Whether the end of a tip's name is a mark, given the name of its sequence.
bool ends_in_mark(std::string_view tip, std::string_view sequence);

/// One for each branch. The end of a tip's name is a mark too, unless its sequence has that name.
std::vector<int> marks_of(const Tree& tree, const SitePatterns& patterns);
/// The same where there are no sequences.
std::vector<int> marks_of(const Tree& tree);

/// Throws `InputError` unless the marks are exactly those from 1 to `count` - 1, and maybe 0.
void require_marks(const Tree& tree, std::span<const int> marks, int count);

}  // namespace felsen
