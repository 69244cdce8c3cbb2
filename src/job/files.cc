#include "src/job/files.h"

#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <system_error>

#include "src/io/growing_file.h"
#include "src/support/strings.h"

namespace felsen::job {

namespace fs = std::filesystem;

Files::Files(const Job& job, const ProcessGroup& processes)
    : prefix_(job.files.prefix),
      name_(job.alignment.path.value_or(prefix_).filename().string()),
      is_first_(processes.rank == 0),
      wants_ancestors_(job.files.wants_ancestors),
      inputs_{job.name, job.alignment.path.value_or(""), job.partition_file.value_or(""),
              job.dates.value_or(DateSource()).path.value_or("")} {
  for (const std::optional<TreeSource>& tree : {job.tree, job.search.constraint}) {
    if (tree && !tree->is_text) inputs_.emplace_back(tree->path_or_text);
  }
}

Files::Files(const Job& job, const Task& task) : Files(job, task.likelihood.processes()) {
  if (task.is_one_of_many && !prefix_.empty()) prefix_ += fmt::format(".tree{}", task.index);
}

std::string Files::title(std::string_view command) const {
  return fmt::format("felsen {}{}{}", command, name_.empty() ? "" : ": ", name_);
}

std::string Files::listing() const {
  std::vector<std::string> written = claimed_;
  std::erase_if(written, [&](const std::string& suffix) { return !fs::exists(path(suffix)); });
  return written.empty() ? "" : fmt::format("Files: {}{{{}}}\n", prefix_, join(written, ","));
}

void Files::claim(std::vector<std::string> suffixes, bool may_replace) {
  if (!is_written_here()) return;
  if (wants_ancestors_)
    suffixes.insert(suffixes.end(), {".ancestors.nwk", ".ancestors.fasta", ".mutations.tsv"});
  claimed_ = suffixes;
  if (fs::path(prefix_).filename().empty()) {
    fail("--prefix {} is a folder; add the start of the files' names", prefix_);
  }
  const fs::path folder = fs::absolute(prefix_).parent_path();
  std::error_code error;
  fs::create_directories(folder, error);
  if (error || access(folder.c_str(), W_OK) != 0) {
    fail("--prefix: cannot write in {}: {}", folder.string(),
         error ? error.message() : std::strerror(errno));
  }
  for (const std::string& suffix : suffixes) {
    const fs::file_status status = fs::symlink_status(path(suffix), error);
    if (fs::is_directory(status)) fail("{} is a folder", path(suffix).string());
    for (const fs::path& input : inputs_) {
      if (!fs::equivalent(input, path(suffix), error)) continue;
      fail("{} is an input of this job; choose another --prefix", path(suffix).string());
    }
    if (may_replace || !fs::exists(status)) continue;
    fail("{} exists; choose another --prefix, or give --overwrite{}", path(suffix).string(),
         std::ranges::count(suffixes, ".state") > 0 && fs::exists(path(".state"), error)
             ? " or --resume"
             : "");
  }
}

void Files::write(std::string_view suffix, std::string_view content) const {
  if (is_written_here()) write_file(path(suffix), content);
}

Ancestors Files::write_ancestors(const Posterior& estimates) const {
  if (!is_written_here() || !wants_ancestors_) return {};
  const Tree tree = estimates.tree_at(estimates.parameters());
  Ancestors ancestors = reconstruct_ancestors(estimates);
  write(".ancestors.nwk", to_newick(with_node_names(tree)) + "\n");
  write(".ancestors.fasta", ancestors_fasta(tree, ancestors));
  write(".mutations.tsv", mutations_table(tree, ancestors));
  return ancestors;
}

void Files::remove(std::string_view suffix) const {
  if (is_written_here()) fs::remove(path(suffix));
}

}  // namespace felsen::job
