// One tree in Newick's notation.
#pragma once

#include <string>
#include <vector>

#include "src/io/text.h"

namespace felsen {

/// The arguments of a `Tree`, with the nodes in the order in which they end.
struct NewickNodes {
  std::vector<int> parents;
  std::vector<double> lengths;
  std::vector<std::string> labels;
  std::vector<bool> is_tip;
  /// One for each branch, or none.
  std::vector<int> marks;
  /// Words that begin like a mark, and are none.
  std::vector<std::string> false_marks;
};

/// Reads from the opening parenthesis up to, and without, the semicolon. That may be missing at the
/// end of a line.
NewickNodes read_newick(Text& text);

}  // namespace felsen
