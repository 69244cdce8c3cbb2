#include "src/phylo/marks.h"

#include <algorithm>

#include "src/phylo/pattern_data.h"
#include "src/support/fail.h"
#include "src/support/limits.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

template <class MayHaveMark>
std::vector<int> with_marks_in_names(const Tree& tree, const MayHaveMark& may_have_mark) {
  std::vector<int> marks = tree.marks();
  marks.resize(tree.branch_count());
  for (int node = 0; node < tree.root(); ++node) {
    if (!may_have_mark(tree.labels()[node]) || !tree.is_tip(node)) continue;
    if (const auto own = split_mark(tree.labels()[node])) marks[node] = own->mark;
  }
  return marks;
}

}  // namespace

std::optional<MarkedLabel> split_mark(std::string_view label) {
  const std::size_t sign = label.find_last_of("#$");
  if (sign == std::string_view::npos) return std::nullopt;
  const std::optional<std::size_t> number = parse_count(trimmed(label.substr(sign + 1)));
  if (!number || *number > limits::kTreeNodes) return std::nullopt;
  return MarkedLabel{trimmed(label.substr(0, sign)), static_cast<int>(*number), label[sign] == '$'};
}

bool ends_in_mark(std::string_view tip, std::string_view sequence) {
  const std::optional<MarkedLabel> label = split_mark(tip);
  return label && sequence.find(tip.substr(label->rest.size())) == std::string::npos;
}

std::vector<int> marks_of(const Tree& tree, const SitePatterns& patterns) {
  const std::set<std::string>& marked = PatternData::of(patterns).marked_taxa;
  return with_marks_in_names(tree, [&](const std::string& tip) { return marked.contains(tip); });
}

std::vector<int> marks_of(const Tree& tree) {
  return with_marks_in_names(tree, [](const std::string&) { return true; });
}

void require_marks(const Tree& tree, std::span<const int> marks, int count) {
  std::vector<bool> occurs(count);
  for (std::size_t branch = 0; branch < marks.size(); ++branch) {
    if (marks[branch] >= count) {
      fail("the branch to {} has the mark #{}, and the model has no omega for a mark above #{}",
           shown(tree.branch_names()[branch]), marks[branch], count - 1);
    }
    occurs[marks[branch]] = true;
  }
  const auto missing = std::find(occurs.begin() + 1, occurs.end(), false);
  if (missing == occurs.end()) return;
  fail("the model needs a branch with the mark #{0}, as in (a #{0}, b), and the tree has none",
       missing - occurs.begin());
}

}  // namespace felsen
