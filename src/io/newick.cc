#include "src/io/newick.h"

#include <cmath>
#include <limits>
#include <map>

#include "src/io/tokens.h"
#include "src/phylo/marks.h"
#include "src/support/limits.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

constexpr std::string_view kPunctuation = "(),:;";
constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

/// Keeps its own stack, since a ladder may be millions deep.
class Parser {
 public:
  explicit Parser(Text& text) : text_(text) {}

  NewickNodes parse() {
    do {
      while (skip_blanks(text_) == '(') open();
      add_node(true);
      while (!first_waiting_.empty() && skip_blanks(text_) == ')') close();
    } while (!first_waiting_.empty() && expect_comma());

    const std::size_t line = text_.line();
    const int next = skip_blanks(text_);
    if (next != ';' && next != Text::kEnd && (text_.line() == line || next == ',' || next == ')')) {
      text_.fail("{} follows the tree's last closing parenthesis",
                 shown(text_.peek_line().substr(0, 20)));
    }
    nodes_.marks = marks_of_branches();
    nodes_.parents.pop_back();
    nodes_.lengths.pop_back();
    return std::move(nodes_);
  }

 private:
  void open() {
    text_.get();
    first_waiting_.push_back(waiting_.size());
    require_room(first_waiting_.size());
  }

  void close() {
    text_.get();
    for (std::size_t i = first_waiting_.back(); i < waiting_.size(); ++i) {
      nodes_.parents[waiting_[i]] = static_cast<int>(nodes_.parents.size());
    }
    const bool has_one_child = waiting_.size() == first_waiting_.back() + 1;
    waiting_.resize(first_waiting_.back());
    first_waiting_.pop_back();
    add_node(false);
    if (has_one_child) drop_if_spare();
  }

  /// For a node with an only child, which comes just before it. They are one node if they have at
  /// most one length and one label. The root counts as having a length.
  void drop_if_spare() {
    const std::size_t child = nodes_.parents.size() - 2;
    const bool is_root = first_waiting_.empty();
    const bool has_length = is_root || !std::isnan(nodes_.lengths.back());
    if ((is_root && nodes_.is_tip[child]) || (has_length && !std::isnan(nodes_.lengths[child])) ||
        (!nodes_.labels.back().empty() && !nodes_.labels[child].empty())) {
      return;
    }
    if (has_length) nodes_.lengths[child] = nodes_.lengths.back();
    nodes_.labels[child] += nodes_.labels.back();
    nodes_.parents.pop_back();
    nodes_.lengths.pop_back();
    nodes_.labels.pop_back();
    nodes_.is_tip.pop_back();
    --waiting_.back();
    for (auto* marks : {&branch_marks_, &clade_marks_}) {
      if (const auto own = marks->extract(child + 1)) marks->emplace(child, own.mapped());
    }
  }

  bool expect_comma() {
    if (text_.accept(',')) return true;
    if (text_.peek() == ';' || text_.peek() == Text::kEnd) {
      text_.fail("the tree ends with {} of its parentheses open", first_waiting_.size());
    }
    text_.fail("a comma or a closing parenthesis should come before {}",
               shown(text_.peek_line().substr(0, 20)));
  }

  void require_room(std::size_t count) const {
    if (count >= limits::kTreeNodes) text_.fail("the tree has over {} nodes", limits::kTreeNodes);
  }

  /// Nodes take far more memory than their text, so the tips are counted ahead, by their commas.
  void require_few_taxa() {
    std::size_t tips = tips_;
    std::size_t depth = first_waiting_.size();
    char awaited = 0;
    for (const char c : text_.peek_ahead(limits::kBytesCountedAhead)) {
      if (depth == 0) break;
      if (awaited != 0 || c == '[' || is_quote(c)) {
        awaited = c == awaited ? '\0' : awaited != 0 ? awaited : c == '[' ? ']' : c;
        continue;
      }
      depth += c == '(' ? 1 : c == ')' ? -1 : 0;
      tips += c == ',' ? 1 : 0;
    }
    if (tips > limits::kTaxa) text_.fail("the tree has over {} taxa", limits::kTaxa);
  }

  /// At the root, a new line starts the next tree or a note, unless it is short and ends this one.
  int skip_within_node() {
    if (!first_waiting_.empty()) return skip_blanks(text_);
    if (skip_blanks_in_line(text_) != '\n') return text_.peek();
    const std::string_view word = first_word(text_.peek_ahead());
    const bool ends_tree =
        word.starts_with(':') || (word.ends_with(';') && word.find('(') == std::string_view::npos);
    return ends_tree ? skip_blanks(text_) : text_.peek();
  }

  /// PAML marks branches with `#1`, `$1` or `'#1'`, and placement files number them with `{1}`.
  void read_marks() {
    for (int c = skip_within_node(); c == '#' || c == '$' || c == '{' ||
                                     (c == '\'' && text_.peek_ahead().find_first_of("#$") == 1);
         c = skip_within_node()) {
      std::string word(1, static_cast<char>(text_.get()));
      skip_within_node();
      word += read_bare(text_, kPunctuation);
      std::erase(word, '\'');
      take_marks(word);
    }
  }

  /// Notes the marks at the end of `label` for the node that is being read, and takes them off.
  void take_marks(std::string& label) {
    while (const std::optional<MarkedLabel> own = split_mark(label)) {
      (own->is_for_clade ? clade_marks_ : branch_marks_)[nodes_.parents.size()] = own->mark;
      label.resize(own->rest.empty() ? 0 : own->rest.data() + own->rest.size() - label.data());
    }
    if (label.starts_with('#') || label.starts_with('$')) nodes_.false_marks.push_back(label);
  }

  /// A node comes after its children.
  std::vector<int> marks_of_branches() const {
    if (branch_marks_.empty() && clade_marks_.empty()) return {};
    std::vector<int> marks(nodes_.parents.size());
    for (std::size_t node = marks.size(); node-- > 0;) {
      const auto own = clade_marks_.find(node);
      marks[node] = own != clade_marks_.end() ? own->second
                    : node + 1 < marks.size() ? marks[nodes_.parents[node]]
                                              : 0;
    }
    for (const auto& [node, mark] : branch_marks_) marks[node] = mark;
    marks.pop_back();
    return marks;
  }

  /// People leave names with spaces unquoted.
  std::string read_label() {
    if (is_quote(skip_within_node())) return read_quoted(text_);
    std::string label = read_bare(text_, kPunctuation);
    while (text_.peek() == ' ' && label.size() < limits::kNameBytes) {
      std::size_t spaces = 0;
      while (text_.accept(' ')) ++spaces;
      if (text_.peek() == '#' || text_.peek() == '$' || is_quote(text_.peek())) break;
      const std::string word = read_bare(text_, kPunctuation);
      if (!word.empty()) label.append(spaces, ' ').append(word);
    }
    return label;
  }

  void add_node(bool is_tip) {
    const bool is_quoted = is_quote(skip_within_node());
    std::string label = read_label();
    read_marks();
    // A quoted label is text if a mark follows. Of a tip's name, only the sequences can tell.
    if (!is_tip && !(is_quoted && branch_marks_.contains(nodes_.parents.size()))) take_marks(label);
    double length = kMissing;
    const bool followed_whole_number = std::exchange(last_length_was_whole_, false);
    if (text_.accept(':')) {
      skip_blanks(text_);
      const std::string word = read_bare(text_, "(),:;{#$");
      const std::optional<double> number = parse_number(word);
      if (!number) {
        text_.fail("the length {} after {} is not a number", shown(word),
                   shown(label.empty() ? ")" : label));
      }
      length = *number + 0.0;  // Minus zero is zero.
      last_length_was_whole_ = parse_count(word) && text_.peek() == ',';
      read_marks();
    } else if (is_tip && followed_whole_number && parse_number(label)) {
      text_.fail("{} seems to follow a decimal comma; lengths need a decimal point", shown(label));
    }
    waiting_.push_back(static_cast<int>(nodes_.parents.size()));
    nodes_.parents.push_back(-1);
    nodes_.lengths.push_back(length);
    nodes_.labels.push_back(std::move(label));
    nodes_.is_tip.push_back(is_tip);
    require_room(nodes_.parents.size());
    if (is_tip && ++tips_ == limits::kTaxaBeforeCounting) require_few_taxa();
  }

  Text& text_;
  NewickNodes nodes_;
  /// The nodes whose parents have not ended, and where each open parent's start among them.
  std::vector<int> waiting_;
  std::vector<std::size_t> first_waiting_;
  /// By node.
  std::map<std::size_t, int> branch_marks_;
  std::map<std::size_t, int> clade_marks_;
  std::size_t tips_ = 0;
  bool last_length_was_whole_ = false;
};

}  // namespace

NewickNodes read_newick(Text& text) { return Parser(text).parse(); }

}  // namespace felsen
