#include "src/phylo/names.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <string_view>
#include <unordered_map>

#include "felsen/tree.h"
#include "src/phylo/marks.h"
#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

std::string without_quotes(const std::string& name) {
  const bool is_quoted =
      name.size() > 2 && name.front() == name.back() && (name[0] == '\'' || name[0] == '"');
  return is_quoted ? name.substr(1, name.size() - 2) : name;
}

/// PAML writes `#1` and HyPhy `{Test}` right after a tip's name, to mark its branch.
std::string without_mark(const std::string& tip) {
  if (const std::optional<MarkedLabel> label = split_mark(tip)) return std::string(label->rest);
  return tip.ends_with('}') ? tip.substr(0, tip.rfind('{')) : tip;
}

std::string rewritten(std::string_view name) {
  std::string upper = to_upper(name);
  const auto is_other = [](char c) {
    return !is_letter(c) && !is_digit(c) && std::string_view("./|-").find(c) == std::string::npos;
  };
  std::ranges::replace_if(upper, is_other, '_');
  return upper;
}

class NameIndex {
 public:
  explicit NameIndex(const Alignment& alignment) : alignment_(alignment) {
    for (std::size_t row = 0; row < alignment.sequences.size(); ++row) exact_[name(row)] = row;
  }

  const std::string& name(std::size_t row) const { return alignment_.sequences[row].name; }

  /// Those that the strictest rule finds which finds any.
  std::set<std::size_t> candidates(const std::string& tip) {
    if (const auto same = exact_.find(tip); same != exact_.end()) return {same->second};
    if (loose_.empty()) index_loosely();
    const std::array words = {tip, without_mark(tip)};
    for (const std::string& word : words) {
      if (const auto found = loose_.find(with_underscores(word)); found != loose_.end()) {
        return found->second;
      }
    }
    for (const std::string& word : words) {
      const std::vector<std::size_t> rows = rewritten_.find(word);
      if (!rows.empty()) return {rows.begin(), rows.end()};
    }
    return {};
  }

  std::size_t find(const std::string& tip) {
    const std::set<std::size_t> rows = candidates(tip);
    if (rows.size() == 1) return *rows.begin();

    std::vector<std::string> names;
    if (rows.empty()) {
      for (const Sequence& sequence : alignment_.sequences) names.push_back(sequence.name);
      fail("the tip {} has no sequence in {}{}", shown(tip), alignment_.source,
           parse_count(tip) ? "; tips must be names, or all the numbers from 1 on"
                            : suggestion(tip, names));
    }
    for (const std::size_t row : rows) names.push_back(name(row));
    fail("the tip {} matches several sequences in {}: {}", shown(tip), alignment_.source,
         shown_list(names));
  }

  /// Whether no tip matches a name, and they are the numbers from 1 on.
  bool are_row_numbers(const std::vector<std::string>& tips) {
    return tips.size() <= alignment_.sequences.size() &&
           std::ranges::all_of(tips, [&](const std::string& tip) {
             const std::size_t number = parse_count(without_mark(tip)).value_or(0);
             return number >= 1 && number <= tips.size() && candidates(tip).empty();
           });
  }

 private:
  void index_loosely() {
    for (std::size_t row = 0; row < alignment_.sequences.size(); ++row) {
      for (const std::string& word :
           {without_quotes(name(row)), std::string(first_word(name(row)))}) {
        loose_[with_underscores(word)].insert(row);
        rewritten_.add(word, row);
      }
    }
  }

  const Alignment& alignment_;
  std::unordered_map<std::string_view, std::size_t> exact_;
  std::unordered_map<std::string, std::set<std::size_t>> loose_;
  RewrittenNames rewritten_;
};

}  // namespace

void RewrittenNames::add(std::string_view name, std::size_t number) {
  by_rewritten_.emplace(rewritten(name), std::pair(std::string(name), number));
}

std::vector<std::size_t> RewrittenNames::find(std::string_view word) const {
  const auto agree = [](char a, char b) {
    return to_upper(a) == to_upper(b) || a == '_' || b == '_';
  };
  std::vector<std::size_t> numbers;
  for (auto [entry, end] = by_rewritten_.equal_range(rewritten(word)); entry != end; ++entry) {
    const auto& [name, number] = entry->second;
    if (std::ranges::equal(name, word, agree)) numbers.push_back(number);
  }
  return numbers;
}

void rename_for_tips(const std::vector<std::string>& tips, Alignment& alignment) {
  NameIndex index(alignment);
  std::map<std::size_t, std::string> names;
  for (const std::string& tip : tips) {
    if (index.candidates(tip).empty()) continue;
    const std::size_t row = index.find(tip);
    // A mark stays with the tree.
    const std::string name =
        index.candidates(without_mark(tip)).contains(row) ? without_mark(tip) : tip;
    const auto [entry, is_new] = names.emplace(row, name);
    if (!is_new) {
      fail("the tips {} and {} both match the sequence {} in {}", shown(entry->second), shown(tip),
           shown(index.name(row)), alignment.source);
    }
  }
  for (auto& [row, name] : names) alignment.sequences[row].name = std::move(name);
}

Tree with_marks_from_names(const Tree& tree, const Alignment& alignment) {
  if (std::ranges::none_of(tree.labels(),
                           [](const std::string& label) { return split_mark(label).has_value(); }))
    return tree;
  NameIndex index(alignment);
  std::vector<std::string> labels = tree.labels();
  std::vector<int> marks = tree.marks();
  marks.resize(tree.branch_count());
  for (int node = 0; node < tree.root(); ++node) {
    const std::string& tip = tree.labels()[node];
    const std::optional<MarkedLabel> label = split_mark(tip);
    if (!label || !tree.is_tip(node)) continue;
    const std::set<std::size_t> rows = index.candidates(tip);
    if (rows.size() != 1 || !ends_in_mark(tip, index.name(*rows.begin()))) continue;
    labels[node] = label->rest;
    marks[node] = label->mark;
  }
  return Tree(tree.parents(), tree.lengths(), std::move(labels), tree.name())
      .with_marks(std::move(marks));
}

std::unordered_map<std::string_view, int> places_of(const std::vector<std::string>& names) {
  std::unordered_map<std::string_view, int> places;
  for (int place = 0; const std::string& name : names) places.emplace(name, place++);
  return places;
}

std::vector<std::size_t> match_names(const std::vector<std::string>& tips,
                                     const Alignment& alignment, const Warn& warn) {
  NameIndex index(alignment);
  const bool are_numbers = index.are_row_numbers(tips);
  if (are_numbers) {
    tell(warn, "{}: the tips are numbers, and are taken for its sequences in order",
         alignment.source);
  }
  std::vector<std::size_t> rows;
  std::vector<const std::string*> tip_of(alignment.sequences.size());
  for (const std::string& tip : tips) {
    const std::size_t row =
        are_numbers ? parse_count(without_mark(tip)).value() - 1 : index.find(tip);
    if (tip_of[row]) {
      fail("the tips {} and {} both match the sequence {} in {}", shown(*tip_of[row]), shown(tip),
           shown(index.name(row)), alignment.source);
    }
    tip_of[row] = &tip;
    rows.push_back(row);
  }
  std::vector<std::string> unused;
  for (std::size_t row = 0; row < tip_of.size(); ++row) {
    if (!tip_of[row]) unused.push_back(index.name(row));
  }
  if (!unused.empty()) {
    tell(warn, "{}: sequences that are not in the tree are left out: {}", alignment.source,
         shown_list(unused));
  }
  return rows;
}

}  // namespace felsen
