#include <algorithm>
#include <array>
#include <map>

#include "felsen/io.h"
#include "src/io/formats.h"
#include "src/io/nexus.h"
#include "src/io/tokens.h"
#include "src/phylo/alphabet.h"
#include "src/support/limits.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

/// As in `0 1 2` or `0~4`.
std::string expand_symbols(std::string_view text) {
  std::string symbols;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '~' && !symbols.empty() && i + 1 < text.size()) {
      while (symbols.back() + 1 < text[i + 1]) symbols += static_cast<char>(symbols.back() + 1);
    } else if (!is_space(text[i])) {
      symbols += text[i];
    }
  }
  return symbols;
}

class MatrixReader {
 public:
  MatrixReader(Text& text, const Warn& warn) : text_(text), warn_(warn), commands_(text) {}

  Alignment read() {
    while (const std::optional<std::string> command = commands_.next()) {
      const bool is_taxa = commands_.block() == "TAXA";
      const bool is_data = commands_.block() == "DATA" || commands_.block() == "CHARACTERS";
      if (*command == "DIMENSIONS" && (is_taxa || is_data)) {
        read_dimensions();
      } else if (*command == "TAXLABELS" && (is_taxa || is_data)) {
        labels_ = commands_.read_words();
      } else if (*command == "FORMAT" && is_data) {
        for (const auto& [key, value] : commands_.read_settings()) apply_format(key, value);
      } else if (*command == "MATRIX" && is_data) {
        read_matrix();
      } else if (*command == "ELIMINATE" && is_data) {
        text_.fail("ELIMINATE is not read; remove those characters from the matrix");
      } else {
        const bool is_default_set =
            (*command == "EXSET" || *command == "WTSET") && skip_blanks(text_) == '*';
        if (is_default_set || *command == "EXCLUDE") {
          tell(warn_, "{}: {} is not applied; every site counts once",
               place_in(text_.name(), text_.line()), *command);
        }
        skip_statement(text_);
      }
    }
    if (sequences_.empty()) {
      text_.fail_at(0, "no DATA or CHARACTERS block has a MATRIX with sequences");
    }
    if (!has_datatype_ && std::ranges::any_of(alignment_.symbols, is_digit)) {
      alignment_.type = DataType::kStandard;
    }
    if (alignment_.type != DataType::kStandard) alignment_.symbols.clear();
    if (match_) resolve_matches(alignment_, *match_);
    return std::move(alignment_);
  }

 private:
  void read_dimensions() {
    for (const auto& [key, value] : commands_.read_settings()) {
      if (key != "NTAX" && key != "NCHAR") continue;
      const std::size_t limit = key == "NTAX" ? limits::kTaxa : limits::kSites;
      const std::size_t count = parse_count(value).value_or(0);
      if (count < 1 || count > limit) {
        text_.fail("{} must be from 1 to {}, and is {}", key, limit, shown(value));
      }
      (key == "NTAX" ? taxa_ : sites_) = count;
    }
  }

  void apply_datatype(const std::string& name) {
    if (name == "DNA" || name == "RNA" || name == "NUCLEOTIDE") {
      alignment_.type = DataType::kDna;
    } else if (name == "PROTEIN") {
      alignment_.type = DataType::kProtein;
    } else if (name == "STANDARD") {
      alignment_.type = DataType::kStandard;
    } else if (name == "RESTRICTION" || name == "BINARY") {
      alignment_.type = DataType::kBinary;
    } else if (!name.starts_with("MIXED")) {
      text_.fail("the DATATYPE {} is not read", shown(name));
    }
  }

  void apply_format(const std::string& key, const std::string& value) {
    const bool is_on = !equal_ignoring_case(value, "NO") && !equal_ignoring_case(value, "FALSE");
    if (key == "DATATYPE") {
      apply_datatype(to_upper(value));
      has_datatype_ = true;
    } else if (key == "MISSING" || key == "GAP" || key == "MATCHCHAR") {
      if (value.size() != 1) text_.fail("{} must be one character, and is {}", key, shown(value));
      if (key == "MATCHCHAR") {
        match_ = value[0];
      } else {
        meanings_[to_upper(value[0])] = std::string(1, key == "GAP" ? '-' : '?');
      }
    } else if (key == "SYMBOLS") {
      alignment_.symbols = expand_symbols(value);
    } else if (key == "MATRIX") {
      text_.fail("FORMAT has no semicolon before the MATRIX that ends here");
    } else if (key == "EQUATE") {
      read_equates(value);
    } else if (key == "INTERLEAVE" || key == "INTERLEAVED") {
      is_interleaved_ = is_on;
    } else if (key == "LABELS" || key == "NOLABELS") {
      has_labels_ = key == "LABELS" && is_on;
    } else if ((key == "TRANSPOSE" || key == "TOKENS") && is_on) {
      text_.fail("a matrix in the format {} is not read", key);
    }
  }

  /// As in `R={AG} Z=C`.
  void read_equates(const std::string& list) {
    Text text = Text::of(list, place_in(text_.name(), text_.line()) + ", EQUATE");
    while (skip_blanks(text) != Text::kEnd) {
      const char symbol = to_upper(static_cast<char>(text.get()));
      skip_blanks(text);
      if (!text.accept('=') || skip_blanks(text) == Text::kEnd) {
        text.fail_at(0, "{} has no meaning", shown({&symbol, 1}));
      }
      meanings_[symbol] = read_states(text);
    }
  }

  /// One character, or those of a set in braces or parentheses.
  static std::string read_states(Text& text) {
    const int first = text.get();
    if (first != '{' && first != '(') return {static_cast<char>(first)};
    std::string members;
    while (!text.accept(first == '{' ? '}' : ')')) {
      const int c = text.get();
      if (c == Text::kEnd || c == ';' || members.size() > limits::kStates) {
        text.fail("a set of states is not closed");
      }
      if (!is_space(c) && c != ',' && c != '/') members += static_cast<char>(c);
    }
    if (members.empty()) text.fail("a set of states is empty");
    return expand_symbols(members);
  }

  char read_character() {
    std::string states = read_states(text_);
    if (states.size() == 1) {
      if (static_cast<unsigned char>(states[0]) >= kFirstSetCharacter) {
        text_.fail("{} is not a state", shown(states));
      }
      const auto meaning = meanings_.find(to_upper(states[0]));
      if (meaning != meanings_.end()) states = meaning->second;
    }
    if (states.size() == 1) return states[0];
    std::ranges::sort(states);
    std::vector<std::string>& sets = alignment_.state_sets;
    const std::size_t index = std::ranges::find(sets, states) - sets.begin();
    if (index == kFirstSetCharacter) {
      text_.fail("there are over {} different sets of states", index);
    }
    if (index == sets.size()) sets.push_back(states);
    return static_cast<char>(kFirstSetCharacter + index);
  }

  bool line_has_more() {
    const int next = skip_blanks_in_line(text_);
    return next != '\n' && next != ';' && next != Text::kEnd;
  }

  bool matrix_has_more() { return skip_blanks(text_) != Text::kEnd && text_.peek() != ';'; }

  Sequence& read_label(std::size_t row) {
    const std::size_t line = text_.line();
    if (!has_labels_ && labels_.empty()) text_.fail("a matrix without labels needs TAXLABELS");
    const std::string name = has_labels_ ? read_word(text_, ";") : labels_[row % labels_.size()];
    const auto [entry, is_new] = rows_.try_emplace(name, sequences_.size());
    if (is_new) return sequences_.emplace_back(Sequence{name, {}, line});
    if (!is_interleaved_) {
      text_.fail("there is a second sequence named {}; is INTERLEAVE missing?", shown(name));
    }
    return sequences_[entry->second];
  }

  void read_matrix() {
    if (!sequences_.empty()) text_.fail("there is a second MATRIX; put each in a file of its own");
    if (sites_ == 0) text_.fail("DIMENSIONS must give NCHAR before the MATRIX");
    for (std::size_t row = 0; matrix_has_more(); ++row) {
      Sequence& sequence = read_label(row);
      std::string& characters = sequence.characters;
      // Some programs leave out the semicolon.
      if (equal_ignoring_case(sequence.name, "END") && skip_blanks(text_) == ';') {
        sequences_.pop_back();
        break;
      }
      while (is_interleaved_ ? line_has_more() : characters.size() < sites_ && matrix_has_more()) {
        characters += read_character();
      }
      if (characters.size() > sites_ ||
          (!is_space(text_.peek()) && line_has_more() && has_labels_)) {
        text_.fail_at(sequence.line,
                      "the sequence {} does not end after the {} characters of NCHAR",
                      shown(sequence.name), sites_);
      }
    }
    for (const auto& [name, characters, line] : sequences_) {
      if (characters.size() == sites_) continue;
      text_.fail_at(line, "the sequence {} has {} characters, but NCHAR is {}", shown(name),
                    characters.size(), sites_);
    }
    // A CHARACTERS block may leave out some of the taxa of a TAXA block.
    if (taxa_ != 0 &&
        (sequences_.size() > taxa_ || (sequences_.size() < taxa_ && labels_.empty()))) {
      text_.fail("the matrix has {} sequences, but NTAX is {}", sequences_.size(), taxa_);
    }
  }

  Text& text_;
  const Warn& warn_;
  NexusCommands commands_;
  Alignment alignment_;
  std::vector<Sequence>& sequences_ = alignment_.sequences;
  std::map<std::string, std::size_t> rows_;
  std::vector<std::string> labels_;
  std::size_t taxa_ = 0;
  std::size_t sites_ = 0;
  bool has_datatype_ = false;
  bool is_interleaved_ = false;
  bool has_labels_ = true;
  std::optional<char> match_;
  /// What the file's own symbols stand for, by their upper case.
  std::map<char, std::string> meanings_;
};

}  // namespace

Alignment read_nexus_alignment(Text& text, const Warn& warn) {
  return MatrixReader(text, warn).read();
}

std::string to_nexus(const Alignment& alignment) {
  std::string text =
      fmt::format("#NEXUS\nbegin data;\n  dimensions ntax={} nchar={};\n  format missing=? gap=-",
                  alignment.sequences.size(), alignment.length());
  if (alignment.type) {
    text += fmt::format(
        " datatype={}",
        name_of(*alignment.type == DataType::kCodon ? DataType::kDna : *alignment.type));
  }
  if (!alignment.symbols.empty()) text += fmt::format(" symbols=\"{}\"", alignment.symbols);
  text += ";\n  matrix\n";
  for (const Sequence& sequence : alignment.sequences) {
    text += "    " + quoted_if_needed(sequence.name) + " ";
    for (const char c : sequence.characters) text += spelled(c, alignment);
    text += '\n';
  }
  return text + "  ;\nend;\n";
}

}  // namespace felsen
