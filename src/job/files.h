// The files that --prefix asks for. One that cannot be written throws `std::system_error`.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "felsen/report.h"
#include "src/job/tree_walk.h"

namespace felsen::job {

class Files {
 public:
  Files(const Job& job, const ProcessGroup& processes);
  /// Each of many trees adds its index to the prefix.
  Files(const Job& job, const Task& task);

  /// Whether there is a prefix.
  explicit operator bool() const { return !prefix_.empty(); }
  /// Of processes that share the sites, only the first claims and writes them.
  bool is_written_here() const { return *this && is_first_; }
  /// For a page: the command, with the name of the alignment's file or else of the prefix.
  std::string title(std::string_view command) const;
  /// A line that names the claimed files that exist, if there are any.
  std::string listing() const;
  std::filesystem::path path(std::string_view suffix) const {
    return prefix_ + std::string(suffix);
  }

  /// For before the work: makes the folder, and throws `InputError` if that cannot be written in,
  /// or if one of these files exists and may not be replaced. Inputs never are. It adds those of
  /// the ancestors, if they are wanted.
  void claim(std::vector<std::string> suffixes, bool may_replace);
  void write(std::string_view suffix, std::string_view content) const;
  /// If they are wanted, and else it returns none.
  Ancestors write_ancestors(const Posterior& estimates) const;
  /// If there is such a file.
  void remove(std::string_view suffix) const;

 private:
  std::string prefix_;
  std::string name_;
  std::vector<std::string> claimed_;
  bool is_first_;
  bool wants_ancestors_;
  std::vector<std::filesystem::path> inputs_;
};

}  // namespace felsen::job
