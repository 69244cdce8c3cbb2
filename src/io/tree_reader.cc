// Finding the trees in a Newick or NEXUS file.
#include <algorithm>
#include <unordered_map>

#include "felsen/io.h"
#include "src/io/newick.h"
#include "src/io/nexus.h"
#include "src/io/tokens.h"
#include "src/support/strings.h"

namespace felsen {

namespace {

/// Whether a number follows a colon, and then ends as a branch length does.
bool has_length(std::string_view text) {
  for (std::size_t colon = text.find(':'); colon != std::string_view::npos;
       colon = text.find(':', colon + 1)) {
    const std::size_t end = text.find_first_of(",)[", colon);
    if (end != std::string_view::npos &&
        parse_number(trimmed(text.substr(colon + 1, end - colon - 1)))) {
      return true;
    }
  }
  return false;
}

/// Tells a line with a tree after some name from one of prose.
bool holds_tree(std::string_view line) {
  if (line.find_first_of("#>/") == 0) return false;
  const std::size_t open = line.find('(');
  return (has_length(line) && line.find_first_of("()") != std::string_view::npos) ||
         (open != std::string_view::npos && line.find(',', open) != std::string_view::npos &&
          (trimmed(line).ends_with(");") || line.size() == Text::kLookahead));
}

}  // namespace

class TreeReader::Parser {
 public:
  Parser(Text text, Warn warn) : text_(std::move(text)), warn_(std::move(warn)) {}

  std::optional<Tree> next() {
    if (is_finished_) return std::nullopt;
    if (std::exchange(needs_resync_, false)) skip_bad_tree();
    std::optional<std::string> name;
    NewickNodes nodes;
    try {
      name = is_nexus_ ? find_nexus_tree() : find_newick_tree();
      if (name) nodes = read_newick(text_);
    } catch (const InputError&) {
      if (!is_cut_short()) throw;
      tell(warn_, "{}: the last tree is not complete, and is left out", place());
      return std::nullopt;
    }
    if (!name) {
      is_finished_ = true;
      if (count_ == 0) text_.fail_at(0, "it holds no Newick or NEXUS tree");
      return std::nullopt;
    }
    ++count_;
    text_.accept(';');
    translate(nodes);
    if (!nodes.false_marks.empty()) {
      tell(warn_, "{}: a mark is # or $ and a whole number, after any label, so these are none: {}",
           place(), shown_list(nodes.false_marks));
    }
    return without_rounding(at_place(place(), [&] {
      Tree tree(std::move(nodes.parents), std::move(nodes.lengths), std::move(nodes.labels), *name);
      if (!nodes.marks.empty()) tree = tree.with_marks(std::move(nodes.marks));
      return tree;
    }));
  }

  std::string place() const { return place_in(text_.name(), line_); }

 private:
  /// Programs that subtract heights leave lengths just below zero.
  Tree without_rounding(Tree tree) const {
    const auto is_rounding = [](double length) { return length < 0 && length >= -1e-12; };
    if (std::ranges::none_of(tree.lengths(), is_rounding)) return tree;
    std::vector<double> lengths = tree.lengths();
    const std::vector<std::string> all = tree.branch_names();
    std::vector<std::string> names;
    for (std::size_t i = 0; i < lengths.size(); ++i) {
      if (!is_rounding(lengths[i])) continue;
      lengths[i] = 0;
      names.push_back(all[i]);
    }
    tell(warn_, "{}: a length just below zero is taken as 0, on the branch to {}", place(),
         shown_list(names));
    return tree.with_lengths(std::move(lengths));
  }

  /// After an error: whether this is the unfinished last line of a run that is still going.
  bool is_cut_short() {
    needs_resync_ = true;
    is_finished_ = text_.is_broken() || text_.peek() == Text::kEnd;
    return count_++ > 0 && is_finished_ && !text_.is_broken() && text_.line() <= line_ + 1;
  }

  /// A tree that has been on one line so far also ends where the next line starts another.
  void skip_bad_tree() {
    if (!is_nexus_ && text_.line() == line_ &&
        text_.peek_line().find(';') == std::string_view::npos) {
      text_.skip_line();
    }
    const bool is_at_next_tree =
        !is_nexus_ && text_.line() == line_ + 1 && text_.is_at_line_start() && text_.peek() == '(';
    if (!is_at_next_tree) skip_statement(text_);
  }

  /// Moves to the next tree, past titles, notes and PAML's counts, and returns the name before it.
  std::optional<std::string> find_newick_tree() {
    while (skip_blanks(text_) != Text::kEnd) {
      line_ = text_.line();
      if (text_.peek() == '(') return "";
      if (text_.accept(';')) continue;
      const std::string line(text_.peek_line());
      if (count_ == 0 && is_nexus_start(line)) {
        is_nexus_ = true;
        return find_nexus_tree();
      }
      if (to_upper(line).starts_with("// END")) break;
      if (line.starts_with(kByteOrderMark)) {  // Files were joined.
        for (std::size_t i = 0; i < kByteOrderMark.size(); ++i) text_.get();
      } else if (!holds_tree(line)) {
        text_.skip_line();
      } else {
        const std::string_view name = std::string_view(line).substr(0, line.find_first_of("=[("));
        if (name.size() == line.size() || has_length(name) ||
            name.find(')') != std::string_view::npos) {
          text_.fail("a tree must start with a parenthesis, not with {}",
                     shown(line.substr(0, 20)));
        }
        while (skip_blanks(text_) != '(' && text_.get() != Text::kEnd) {
        }
        return std::string(trimmed(name));
      }
    }
    return std::nullopt;
  }

  std::optional<std::string> find_nexus_tree() {
    while (const std::optional<std::string> command = commands_.next()) {
      line_ = text_.line();
      if (commands_.is_first_in_block()) names_.clear();
      const bool is_trees = commands_.block() == "TREES";
      if (is_trees && (*command == "TREE" || *command == "UTREE")) return read_tree_name();
      if (is_trees && *command == "TRANSLATE") {
        read_translation();
      } else if (*command == "TAXLABELS") {
        number_taxa(commands_.read_words());
      } else {
        skip_statement(text_);
      }
    }
    return std::nullopt;
  }

  std::string read_tree_name() {
    skip_blanks(text_);
    text_.accept('*');
    std::vector<std::string> words;
    while (skip_blanks(text_) != '=') {
      if (text_.peek() == '(' || text_.peek() == ';' || text_.peek() == Text::kEnd) {
        text_.fail("a TREE command needs an =");
      }
      words.push_back(read_word(text_, "=(;"));
    }
    text_.get();
    if (skip_blanks(text_) != '(') text_.fail("a tree must start with a parenthesis");
    return join(words, " ");
  }

  void read_translation() {
    names_.clear();
    while (skip_blanks(text_) != ';' && text_.peek() != Text::kEnd) {
      const std::string key = read_word(text_, ",;");
      const std::string name = read_word(text_, ",;");
      if (name.empty()) text_.fail("TRANSLATE has no name for {}", shown(key));
      if (!names_.emplace(key, name).second) text_.fail("TRANSLATE has {} twice", shown(key));
      skip_blanks(text_);
      text_.accept(',');
    }
  }

  /// Without a translation, a number that is not itself a name counts in the list of taxa.
  void number_taxa(const std::vector<std::string>& taxa) {
    taxa_.clear();
    for (const std::string& name : taxa) taxa_.emplace(name, name);
    for (std::size_t i = 0; i < taxa.size(); ++i) taxa_.emplace(std::to_string(i + 1), taxa[i]);
  }

  void translate(NewickNodes& nodes) const {
    const auto& table = names_.empty() ? taxa_ : names_;
    for (std::size_t node = 0; node < nodes.labels.size() && !table.empty(); ++node) {
      const auto name = nodes.is_tip[node] ? table.find(nodes.labels[node]) : table.end();
      if (name != table.end()) nodes.labels[node] = name->second;
    }
  }

  Text text_;
  Warn warn_;
  NexusCommands commands_{text_};
  /// From the block's TRANSLATE, and from TAXLABELS.
  std::unordered_map<std::string, std::string> names_;
  std::unordered_map<std::string, std::string> taxa_;
  std::size_t line_ = 0;
  /// The trees so far, good or bad.
  std::size_t count_ = 0;
  bool is_nexus_ = false;
  bool is_finished_ = false;
  bool needs_resync_ = false;
};

TreeReader::TreeReader(std::unique_ptr<Parser> parser) : parser_(std::move(parser)) {}

TreeReader::TreeReader(const std::filesystem::path& path, Warn warn)
    : parser_(std::make_unique<Parser>(Text::stream(path), std::move(warn))) {}

TreeReader TreeReader::from_text(std::string_view text, const std::string& source, Warn warn) {
  return TreeReader(std::make_unique<Parser>(Text::of(text, source), std::move(warn)));
}

TreeReader::TreeReader(TreeReader&&) noexcept = default;
TreeReader& TreeReader::operator=(TreeReader&&) noexcept = default;
TreeReader::~TreeReader() = default;

std::optional<Tree> TreeReader::next() { return parser_->next(); }

std::string TreeReader::place() const { return parser_->place(); }

Tree read_tree(const std::filesystem::path& path) { return TreeReader(path).next().value(); }

Tree parse_tree(std::string_view text) { return TreeReader::from_text(text).next().value(); }

}  // namespace felsen
