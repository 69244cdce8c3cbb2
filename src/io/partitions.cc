#include "src/io/partitions.h"

#include <algorithm>
#include <optional>

#include "src/io/nexus.h"
#include "src/io/tokens.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

/// Splits at the commas that are in no braces.
std::vector<std::string_view> split_at_outer_commas(std::string_view text) {
  std::vector<std::string_view> pieces;
  std::size_t start = 0;
  bool is_in_braces = false;
  for (std::size_t i = 0; i <= text.size(); ++i) {
    if (i == text.size() || (text[i] == ',' && !is_in_braces)) {
      pieces.push_back(trimmed(text.substr(start, i - start)));
      start = i + 1;
    } else if (text[i] == '{' || text[i] == '}') {
      is_in_braces = text[i] == '{';
    }
  }
  return pieces;
}

/// Removes the spaces around the marks within a range.
std::string tightened(std::string_view text) {
  constexpr std::string_view kMarks = "-\\/";
  std::string tight;
  for (const std::string_view word : split(text)) {
    const bool continues = tight.empty() || kMarks.find(tight.back()) != std::string_view::npos ||
                           kMarks.find(word[0]) != std::string_view::npos;
    tight.append(continues ? "" : " ").append(word);
  }
  return tight;
}

void mark_range(std::string_view range, std::vector<bool>& is_chosen) {
  const std::size_t length = is_chosen.size();
  const auto number = [&](std::string_view word) {
    const std::optional<std::size_t> value = word == "." ? length : parse_count(word);
    if (!value || *value == 0) fail("{} is not a range of sites, such as 1-999\\3", shown(range));
    return *value;
  };
  const std::size_t slash = range.find_first_of("\\/");
  const std::string_view ends = range.substr(0, slash);
  const std::size_t dash = ends.find('-');
  const std::size_t first = number(ends.substr(0, dash));
  const std::size_t last = dash == std::string_view::npos ? first : number(ends.substr(dash + 1));
  const std::size_t step = slash == std::string_view::npos ? 1 : number(range.substr(slash + 1));
  if (first > last) fail("the range {} runs backwards", shown(range));
  if (last > length) fail("the range {} goes past the alignment's {} sites", shown(range), length);
  for (std::size_t site = first; site <= last; site += std::min(step, length))
    is_chosen[site - 1] = true;
}

std::vector<PartitionEntry> read_raxml(Text& text, std::size_t length) {
  std::vector<PartitionEntry> entries;
  std::string line;
  for (std::size_t number = text.line(); text.read_line(line); number = text.line()) {
    if (trimmed(line).empty() || trimmed(line).starts_with('#')) continue;
    const std::size_t equals = line.rfind('=');
    const auto head = split_at_outer_commas(std::string_view(line).substr(0, equals));
    if (equals == std::string::npos || head.size() > 2 || head.back().empty()) {
      text.fail_at(number, "a partition is written as MODEL, NAME = SITES");
    }
    PartitionEntry entry{.name = std::string(head.back()), .place = place_in(text.name(), number)};
    if (head.size() == 2) entry.model = head[0];
    entry.columns = at_place(entry.place + ": the partition " + shown(entry.name),
                             [&] { return parse_sites(line.substr(equals + 1), length); });
    entries.push_back(std::move(entry));
  }
  return entries;
}

class NexusSets {
 public:
  NexusSets(Text& text, std::size_t length) : text_(text), length_(length) {}

  /// The last CHARPARTITION, or MrBayes's PARTITION; without either, every CHARSET.
  std::vector<PartitionEntry> read() {
    NexusCommands commands(text_);
    while (const std::optional<std::string> command = commands.next()) {
      place_ = place_in(text_.name(), text_.line());
      if (*command != "CHARSET" && *command != "CHARPARTITION" && *command != "PARTITION") {
        skip_statement(text_);
        continue;
      }
      const auto [name, definition] = read_definition();
      if (*command == "CHARSET") {
        charsets_.push_back(entry_for(name, definition));
        named_[to_upper(name)] = charsets_.back().columns;
      } else {
        read_scheme(definition, *command == "CHARPARTITION");
      }
    }
    return scheme_.empty() ? charsets_ : scheme_;
  }

 private:
  /// What stands before and after the `=`. In NEXUS an underscore is a space, which keeps a quoted
  /// name one word.
  std::pair<std::string, std::string> read_definition() {
    std::string all;
    while (skip_blanks(text_) != Text::kEnd && !text_.accept(';')) {
      const bool is_quoted = is_quote(text_.peek());
      std::string word = is_quoted ? read_quoted(text_) : read_bare(text_, ";'\"");
      std::ranges::replace(word, ' ', '_');
      all += word + " ";
    }
    const std::size_t equals = all.find('=');
    std::vector<std::string_view> head = split(std::string_view(all).substr(0, equals), " *");
    if (equals == std::string::npos || head.empty())
      fail("{}: a name and an = should follow", place_);
    return {std::string(head[0]), all.substr(equals + 1)};
  }

  PartitionEntry entry_for(std::string name, std::string_view sites) const {
    // IQ-TREE may write the type of the data first.
    const std::size_t comma = sites.find(',');
    const std::string first = to_upper(trimmed(sites.substr(0, comma)));
    if (comma != std::string_view::npos &&
        (first.starts_with("CODON") || first == "DNA" || first == "AA") &&
        !named_.contains(first)) {
      sites.remove_prefix(comma + 1);
    }
    Columns columns = at_place(place_ + ": the partition " + shown(name), [&] {
      if (sites.find(':') != std::string_view::npos)
        fail("its sites must be in the job's alignment, not in a file of their own");
      return parse_sites(sites, length_, named_);
    });
    return {.name = std::move(name), .columns = std::move(columns), .place = place_};
  }

  /// As in `HKY+G: first{0.5}, GTR: rest`, or MrBayes's `2: first, rest`.
  void read_scheme(std::string_view definition, bool has_labels) {
    scheme_.clear();
    for (std::string_view piece : split_at_outer_commas(definition)) {
      const std::size_t colon = piece.rfind(':');
      const std::string label(colon == std::string_view::npos ? ""
                                                              : trimmed(piece.substr(0, colon)));
      piece = trimmed(piece.substr(colon + 1));
      std::optional<double> rate = 1;
      if (const std::size_t brace = piece.find('{');
          brace != std::string_view::npos && piece.ends_with('}')) {
        rate = parse_number(trimmed(piece.substr(brace + 1, piece.size() - brace - 2)));
        if (!rate) fail("{}: the rate in {} is not a number", place_, shown(piece));
        piece = trimmed(piece.substr(0, brace));
      }
      const bool is_charset = named_.contains(to_upper(piece));
      scheme_.push_back(entry_for(
          is_charset ? std::string(piece) : fmt::format("part{}", scheme_.size() + 1), piece));
      scheme_.back().relative_rate = *rate;
      if (has_labels) scheme_.back().model = label;
    }
  }

  Text& text_;
  std::size_t length_;
  std::string place_;
  std::map<std::string, Columns> named_;
  std::vector<PartitionEntry> charsets_;
  std::vector<PartitionEntry> scheme_;
};

}  // namespace

Columns parse_sites(std::string_view text, std::size_t length,
                    const std::map<std::string, Columns>& named) {
  std::vector<bool> is_chosen(length);
  const std::string tight = tightened(text);
  for (const std::string_view word : split(tight, " ,;")) {
    if (const auto set = named.find(to_upper(word)); set != named.end()) {
      for (const std::size_t column : set->second) is_chosen[column] = true;
    } else {
      mark_range(equal_ignoring_case(word, "ALL") || word == "*" ? "1-." : word, is_chosen);
    }
  }
  Columns columns;
  for (std::size_t column = 0; column < length; ++column) {
    if (is_chosen[column]) columns.push_back(column);
  }
  if (columns.empty()) fail("it has no sites");
  return columns;
}

std::vector<PartitionEntry> read_partitions(Text text, std::size_t length) {
  skip_blanks(text);
  std::vector<PartitionEntry> entries =
      is_nexus_start(text.peek_line()) ? NexusSets(text, length).read() : read_raxml(text, length);
  if (entries.empty()) text.fail_at(0, "it defines no partitions");
  return entries;
}

}  // namespace felsen
