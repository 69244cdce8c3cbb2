// The results of analyses as pages and files. docs/inference.md describes them.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "felsen/ancestors.h"
#include "felsen/compare.h"
#include "felsen/date.h"
#include "felsen/fit.h"
#include "felsen/sample.h"
#include "felsen/search.h"

#pragma GCC visibility push(default)
namespace felsen {

/// One HTML page that needs no other file. A sample must be finished, and have draws.
std::string to_html(const Fit& fitted, std::string_view title);
std::string to_html(const Sample& sampled, std::string_view title);
std::string to_html(const Search& found, std::string_view title);
std::string to_html(const Dating& dating, std::string_view title);

/// A dozen lines at most: what was assumed, and the main estimates with their intervals and units.
std::string to_summary(const Fit& fitted);
std::string to_summary(const Sample& sampled);
std::string to_summary(const Dating& dating);
std::string to_summary(std::span<const ComparedModel> models);
/// The best trees, by the numbers that they are to be shown with.
std::string to_summary(std::span<const ComparedTree> trees, std::span<const std::size_t> numbers);

/// Its inner nodes get names such as `NODE_0000012`, which the files below use.
Tree with_node_names(const Tree& tree);

/// Each node's date with its interval, as tab-separated values. Throws `InputError` unless the tips
/// have dates.
std::string dates_table(const Dating& dating);
std::string dates_table(const Fit& fitted);
std::string dates_table(const Sample& sampled);
/// The same as the JSON that Nextstrain's `augur export` reads. Any ancestors add their mutations.
std::string augur_node_data(const Dating& dating, const Ancestors& ancestors = {});

/// The sequences of the inner nodes, and each branch's mutations as tab-separated values.
std::string ancestors_fasta(const Tree& tree, const Ancestors& ancestors);
std::string mutations_table(const Tree& tree, const Ancestors& ancestors);

/// The models that were tried, as tab-separated values.
std::string models_table(const Search& found);

/// A NEXUS file for FigTree, with the heights or lengths, any dates, and their intervals. A sample
/// must be finished, and a fit must have dates.
std::string summary_tree(const Sample& sampled);
std::string summary_tree(const Fit& fitted);
std::string summary_tree(const Dating& dating);

/// The tree file for PAML's MCMCTree, to which a user adds the calibrations. Throws `InputError`
/// unless the tree is rooted and binary, with three tips or more.
std::string mcmctree_tree(const Tree& rooted, const Warn& warn = {});
/// Its file in.BV, or nothing if that is cancelled.
std::string mcmctree_expansions(const Fit& fitted, const Monitor& monitor = {});

/// Writes a run as it grows: a log and a file of trees for each chain, and the state of all. Each
/// file is whole at every moment. One that cannot be written throws `std::system_error`.
class TraceWriter {
 public:
  /// What follows the prefix in the names of the files.
  static std::vector<std::string> suffixes(std::size_t chains);

  explicit TraceWriter(std::string prefix);
  TraceWriter(TraceWriter&&) noexcept;
  TraceWriter& operator=(TraceWriter&&) noexcept;
  ~TraceWriter();

  /// For `SampleOptions::observe`. The first call replaces the files, and later ones append the new
  /// draws, and save the state every two seconds.
  void update(const Sample& sampled);
  /// The same, and saves the state now.
  void finish(const Sample& sampled);

 private:
  class Files;
  std::string prefix_;
  std::unique_ptr<Files> files_;
};

/// From those files. Throws `InputError` if they are missing or damaged.
Checkpoint read_checkpoint(const std::string& prefix);

}  // namespace felsen
#pragma GCC visibility pop
