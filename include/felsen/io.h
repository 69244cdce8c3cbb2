// Files. The format is recognised by content, in any encoding and compressed or not.
// Whatever cannot be read throws an `InputError` that names the file and the line.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "felsen/alignment.h"
#include "felsen/error.h"
#include "felsen/interval.h"
#include "felsen/tree.h"

#pragma GCC visibility push(default)
namespace felsen {

/// FASTA, PHYLIP, NEXUS, Clustal or Stockholm.
Alignment read_alignment(const std::filesystem::path& path, const Warn& warn = {});
/// The same from text, which `source` names in messages.
Alignment parse_alignment(std::string_view text, const std::string& source = "the alignment",
                          const Warn& warn = {});

/// The trees of a Newick or NEXUS file, one at a time, in the memory of one.
/// Nodes are numbered in the order in which they end in the text.
class TreeReader {
 public:
  explicit TreeReader(const std::filesystem::path& path, Warn warn = {});
  static TreeReader from_text(std::string_view text, const std::string& source = "the tree",
                              Warn warn = {});
  TreeReader(TreeReader&&) noexcept;
  TreeReader& operator=(TreeReader&&) noexcept;
  ~TreeReader();

  /// The next tree, or nothing at the end. After it throws for one tree, it goes on to the next.
  std::optional<Tree> next();
  /// The file and line at which the last tree began.
  std::string place() const;

 private:
  class Parser;
  explicit TreeReader(std::unique_ptr<Parser> parser);
  std::unique_ptr<Parser> parser_;
};

/// The first tree.
Tree read_tree(const std::filesystem::path& path);
Tree parse_tree(std::string_view text);

/// The decimal year of each tip, from a table of names and dates. Other rows are passed over.
/// Ages count back from the present, which is then the year 0.
std::map<std::string, double> read_dates(const std::filesystem::path& path,
                                         const std::vector<std::string>& tips,
                                         const Warn& warn = {}, bool are_ages = false);
/// The same from the one group of a regular expression, which is searched for in each name.
std::map<std::string, double> dates_in_names(const std::string& pattern,
                                             const std::vector<std::string>& tips,
                                             const Warn& warn = {}, bool are_ages = false);

/// In decimal years, by tip name. An exact date has equal ends, and an unknown one is left out.
using DateRanges = std::map<std::string, Interval>;
/// The same two, with spans and unknown dates as they are.
DateRanges read_date_ranges(const std::filesystem::path& path, const std::vector<std::string>& tips,
                            const Warn& warn = {}, bool are_ages = false);
DateRanges date_ranges_in_names(const std::string& pattern, const std::vector<std::string>& tips,
                                const Warn& warn = {}, bool are_ages = false);

/// With the labels, quoted where they need it, and the marks, and without the tree's name. Read
/// back, its nodes are numbered in post-order.
std::string to_newick(const Tree& tree);
/// Throws for what FASTA cannot hold: a name with a line break or outer spaces, or a state set.
std::string to_fasta(const Alignment& alignment);
/// A DATA block, in which codons are DNA.
std::string to_nexus(const Alignment& alignment);

}  // namespace felsen
#pragma GCC visibility pop
