// The files in which a sampler's run grows, and from which it can go on: a log and a file of trees
// for each chain, and the state of all.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "src/job/files.h"
#include "src/posterior/draws.h"

namespace felsen::job {

/// What makes a run the same as an earlier one, but for the number of draws.
struct RunIdentity {
  SamplerOptions options;
  /// The log density at the start, which tells of other data, models or priors.
  double start_density;
};

class TraceFiles {
 public:
  static std::vector<std::string> suffixes(std::size_t chains);

  /// The seed of the stored run. Throws `InputError` if there is none.
  static std::uint64_t stored_seed(const Files& files);
  /// Gives the chains their stored states, and `draws` the rows up to those. Throws `InputError` if
  /// the files are damaged, or of another run.
  static void restore(const Files& files, const RunIdentity& run, std::vector<Chain>& chains,
                      Draws& draws);

  /// Writes the logs and the trees anew, with what `draws` holds. All must outlive this.
  TraceFiles(const Files& files, const Posterior& posterior, const Draws& draws);

  /// Appends the draws that are new.
  void catch_up();
  /// Call it after `catch_up`, so that the logs hold every draw that the state counts.
  void save(const RunIdentity& run, const std::vector<Chain>& chains) const;

 private:
  std::string log_lines(std::size_t chain) const;
  std::string tree_lines(std::size_t chain) const;

  const Files& files_;
  const Posterior& posterior_;
  const Draws& draws_;
  std::vector<std::size_t> written_;
  std::vector<GrowingFile> logs_;
  std::vector<GrowingFile> trees_;
};

}  // namespace felsen::job
