#include "src/io/partitions.h"

#include <algorithm>
#include <boost/dynamic_bitset.hpp>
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

void mark_range(std::string_view range, boost::dynamic_bitset<>& is_chosen) {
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
  for (std::size_t site = first; site <= last; site += std::min(step, length)) {
    is_chosen[site - 1] = true;
  }
}

/// From text that ends in a closing brace.
double rate_in_braces(std::string_view text) {
  const std::size_t start = text.find('{') + 1;
  const std::optional<double> rate =
      parse_number(trimmed(text.substr(start, text.size() - start - 1)));
  if (!rate || *rate <= 0) fail("the rate in {} is not a positive number", shown(text));
  return *rate;
}

/// RAxML-NG writes a partition's rate into its model, as `+BU{0.5}`.
void take_rate_from_model(PartitionEntry& entry) {
  const std::size_t start = to_upper(entry.model).find("+B");
  if (start == std::string::npos) return;
  const std::size_t close = entry.model.find('}', start);
  const bool has_rate =
      entry.model.find('{', start) < std::min(start + 4, close) && close != std::string::npos;
  const std::size_t end = has_rate ? close + 1 : entry.model.find('+', start + 1);
  if (has_rate) {
    entry.relative_rate = rate_in_braces(std::string_view(entry.model).substr(start, end - start));
  }
  entry.model.erase(start, end - start);
}

std::vector<PartitionEntry> read_raxml(Text& text, std::size_t length) {
  std::vector<PartitionEntry> entries;
  std::string whole;
  for (std::size_t number = text.line(); text.read_line(whole); number = text.line()) {
    const std::size_t equals = whole.find('=');
    const std::string_view line = std::string_view(whole).substr(0, whole.find('#', equals));
    const bool is_title =
        entries.empty() && equals == std::string::npos && line.find('-') == std::string_view::npos;
    if (trimmed(line).empty() || trimmed(line).starts_with('#') || is_title) continue;
    const auto head = split_at_outer_commas(line.substr(0, equals));
    if (equals == std::string::npos || head.size() > 2 || head.back().empty()) {
      text.fail_at(number, "a partition is written as MODEL, NAME = SITES");
    }
    PartitionEntry entry{.name = std::string(head.back()), .place = place_in(text.name(), number)};
    if (head.size() == 2) entry.model = head[0];
    at_place(entry.place + ": the partition " + shown(entry.name), [&] {
      entry.columns = parse_sites(line.substr(equals + 1), length);
      take_rate_from_model(entry);
    });
    entries.push_back(std::move(entry));
  }
  return entries;
}

class NexusSets {
 public:
  NexusSets(Text& text, std::size_t length, std::function<ColumnBlock(const std::string&)> locate)
      : text_(text), length_(length), locate_(std::move(locate)) {}

  /// The scheme that a star or MrBayes's SET chooses, or else the last. Without one, every CHARSET.
  std::vector<PartitionEntry> read() {
    NexusCommands commands(text_);
    std::string chosen;
    std::string last;
    while (const std::optional<std::string> command = commands.next()) {
      place_ = place_in(text_.name(), text_.line());
      if (*command == "CHARSET") {
        const auto [name, definition] = read_definition();
        charsets_.push_back(entry_for(name, definition));
        const Columns& columns = charsets_.back().columns;
        if (columns.back() < length_) named_[to_upper(name)] = columns;
      } else if (*command == "CHARPARTITION" || *command == "PARTITION") {
        const bool has_star = skip_blanks(text_) == '*';
        const auto [name, definition] = read_definition();
        last = to_upper(name);
        if (has_star) chosen = last;
        schemes_[last] = scheme_for(definition, *command == "CHARPARTITION");
      } else if (*command == "SET") {
        for (const auto& [key, value] : commands.read_settings()) {
          if (key == "PARTITION") chosen = to_upper(value);
        }
      } else {
        skip_statement(text_);
      }
    }
    return schemes_.empty() ? charsets_ : schemes_[schemes_.contains(chosen) ? chosen : last];
  }

 private:
  /// What stands before and after the `=`. In NEXUS an underscore is a space, which keeps a quoted
  /// name one word.
  std::pair<std::string, std::string> read_definition() {
    std::string all;
    while (skip_blanks(text_) != Text::kEnd && !text_.accept(';')) {
      const bool is_quoted = is_quote(text_.peek());
      std::string word = is_quoted ? read_quoted(text_) : read_bare(text_, ";'\"");
      if (skip_blanks(text_) != ':') std::ranges::replace(word, ' ', '_');
      all += word + " ";
    }
    // Mesquite names the matrix, as in `(CHARACTERS = first)`.
    const std::size_t equals = all.find('=', all.find('(') < all.find('=') ? all.find(')') : 0);
    std::vector<std::string_view> head = split(std::string_view(all).substr(0, equals), " *");
    if (equals == std::string::npos || head.empty()) {
      fail("{}: a name and an = should follow", place_);
    }
    return {std::string(head[0]), all.substr(equals + 1)};
  }

  PartitionEntry entry_for(std::string name, std::string_view sites) const {
    PartitionEntry entry{.name = std::move(name), .place = place_};
    const std::size_t colon = sites.rfind(':');
    const std::string file(colon == std::string_view::npos ? "" : trimmed(sites.substr(0, colon)));
    sites.remove_prefix(colon + 1);
    // IQ-TREE may write the type of the data first, and the genetic code as in CODON2.
    const std::size_t comma = sites.find(',');
    const std::string type = to_upper(trimmed(sites.substr(0, comma)));
    const bool is_type =
        type.starts_with("CODON") || std::ranges::count(split("DNA AA BIN MORPH"), type) > 0;
    if (comma != std::string_view::npos && is_type && !named_.contains(type)) {
      sites.remove_prefix(comma + 1);
      if (type.size() > 5) {
        entry.genetic_code = std::min<std::size_t>(parse_count(type.substr(5)).value_or(0), 999);
      }
    }
    at_place(place_ + ": the partition " + shown(entry.name), [&] {
      if (file.empty()) {
        entry.columns = parse_sites(sites, length_, named_);
        return;
      }
      if (!locate_) fail("it cannot have a file of its own here");
      const ColumnBlock block = locate_(file);
      entry.columns = parse_sites(sites, block.length);
      for (std::size_t& column : entry.columns) column += block.first;
    });
    return entry;
  }

  /// As in `HKY+G: first{0.5}, GTR: rest`, or MrBayes's `2: first, rest`. IQ-TREE writes tree
  /// lengths in the braces, and so rates count only relative to their mean over the sites.
  std::vector<PartitionEntry> scheme_for(std::string_view definition, bool has_labels) const {
    std::vector<PartitionEntry> scheme;
    double sites = 0;
    double total_rate = 0;
    for (std::string_view piece : split_at_outer_commas(definition)) {
      const std::size_t colon = piece.rfind(':');
      const std::string label(colon == std::string_view::npos ? ""
                                                              : trimmed(piece.substr(0, colon)));
      piece = trimmed(piece.substr(colon + 1));
      const double rate =
          piece.ends_with('}') ? at_place(place_, [&] { return rate_in_braces(piece); }) : 1;
      piece = trimmed(piece.substr(0, piece.find('{')));
      const auto charset = std::ranges::find_if(
          charsets_, [&](const auto& set) { return equal_ignoring_case(set.name, piece); });
      scheme.push_back(charset != charsets_.end()
                           ? *charset
                           : entry_for(fmt::format("part{}", scheme.size() + 1), piece));
      scheme.back().place = place_;
      scheme.back().relative_rate = rate;
      if (has_labels) scheme.back().model = label;
      sites += static_cast<double>(scheme.back().columns.size());
      total_rate += rate * static_cast<double>(scheme.back().columns.size());
    }
    for (PartitionEntry& entry : scheme) entry.relative_rate *= sites / total_rate;
    return scheme;
  }

  Text& text_;
  std::size_t length_;
  std::function<ColumnBlock(const std::string&)> locate_;
  std::string place_;
  std::map<std::string, Columns> named_;
  std::vector<PartitionEntry> charsets_;
  std::map<std::string, std::vector<PartitionEntry>> schemes_;
};

}  // namespace

Columns parse_sites(std::string_view text, std::size_t length,
                    const std::map<std::string, Columns>& named) {
  if (length == 0) fail("it needs an alignment");
  boost::dynamic_bitset<> is_chosen(length);
  const std::string tight = tightened(text);
  for (const std::string_view word : split(tight, " ,;")) {
    if (const auto set = named.find(to_upper(word)); set != named.end() && !parse_count(word)) {
      for (const std::size_t column : set->second) is_chosen[column] = true;
    } else {
      mark_range(equal_ignoring_case(word, "ALL") || word == "*" ? "1-." : word, is_chosen);
    }
  }
  Columns columns;
  for (auto column = is_chosen.find_first(); column < length;
       column = is_chosen.find_next(column)) {
    columns.push_back(column);
  }
  if (columns.empty()) fail("it has no sites");
  return columns;
}

std::vector<PartitionEntry> read_partitions(
    Text text, std::size_t length, const std::function<ColumnBlock(const std::string&)>& locate) {
  skip_blanks(text);
  std::vector<PartitionEntry> entries = is_nexus_start(text.peek_line())
                                            ? NexusSets(text, length, locate).read()
                                            : read_raxml(text, length);
  if (entries.empty()) text.fail_at(0, "it defines no partitions");
  return entries;
}

}  // namespace felsen
