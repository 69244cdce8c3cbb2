#include "src/phylo/names.h"

#include <set>
#include <string_view>
#include <unordered_map>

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
  const std::size_t mark = tip.find_last_of("#{");
  const bool is_marked =
      mark != std::string::npos &&
      (tip[mark] == '{' ? tip.ends_with('}') : mark + 2 == tip.size() && is_digit(tip.back()));
  return is_marked ? tip.substr(0, mark) : tip;
}

class NameIndex {
 public:
  explicit NameIndex(const Alignment& alignment) : alignment_(alignment) {
    for (std::size_t row = 0; row < alignment.sequences.size(); ++row) exact_[name(row)] = row;
  }

  const std::string& name(std::size_t row) const { return alignment_.sequences[row].name; }

  std::size_t find(const std::string& tip) {
    if (const auto same = exact_.find(tip); same != exact_.end()) return same->second;
    if (loose_.empty()) index_loosely();
    const std::set<std::size_t>& plain = loose_[with_underscores(tip)];
    const std::set<std::size_t>& rows =
        plain.empty() ? loose_[with_underscores(without_mark(tip))] : plain;
    if (rows.size() == 1) return *rows.begin();
    std::vector<std::string> names;
    if (rows.empty()) {
      if (parse_count(tip)) {
        fail(
            "the tip {} has no sequence in {}; tips must be names, or be translated in a NEXUS "
            "file",
            shown(tip), alignment_.source);
      }
      for (const Sequence& sequence : alignment_.sequences) names.push_back(sequence.name);
      fail("the tip {} has no sequence in {}; the nearest name is {}", shown(tip),
           alignment_.source, shown(nearest(tip, names)));
    }
    for (const std::size_t row : rows) names.push_back(name(row));
    fail("the tip {} matches several sequences in {}: {}", shown(tip), alignment_.source,
         shown_list(names));
  }

 private:
  void index_loosely() {
    for (std::size_t row = 0; row < alignment_.sequences.size(); ++row) {
      loose_[with_underscores(without_quotes(name(row)))].insert(row);
      loose_[std::string(first_word(name(row)))].insert(row);
    }
  }

  const Alignment& alignment_;
  std::unordered_map<std::string_view, std::size_t> exact_;
  std::unordered_map<std::string, std::set<std::size_t>> loose_;
};

}  // namespace

std::vector<std::size_t> match_names(const std::vector<std::string>& tips,
                                     const Alignment& alignment, const Warn& warn) {
  NameIndex index(alignment);
  std::vector<std::size_t> rows;
  std::vector<const std::string*> tip_of(alignment.sequences.size());
  for (const std::string& tip : tips) {
    const std::size_t row = index.find(tip);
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
