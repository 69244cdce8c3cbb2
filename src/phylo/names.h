// Matching the tips of a tree to sequences, and to other lists of names.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "felsen/alignment.h"

namespace felsen {

/// Finds the names that differ from a word only by case, or where one of the two has the `_` that
/// IQ-TREE writes for each byte outside `A-Za-z0-9_./|-`.
class RewrittenNames {
 public:
  void add(std::string_view name, std::size_t number);
  /// The numbers that they were added with.
  std::vector<std::size_t> find(std::string_view word) const;

 private:
  std::unordered_multimap<std::string, std::pair<std::string, std::size_t>> by_rewritten_;
};

/// Each name's place in the list, which must outlive the result.
std::unordered_map<std::string_view, int> places_of(const std::vector<std::string>& names);

/// For each tip, its sequence, by the rules in docs/files.md. Warns of sequences that are left out.
std::vector<std::size_t> match_names(const std::vector<std::string>& tips,
                                     const Alignment& alignment, const Warn& warn);

/// Gives each sequence that a tip matches the tip's name.
void rename_for_tips(const std::vector<std::string>& tips, Alignment& alignment);

}  // namespace felsen
