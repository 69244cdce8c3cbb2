// Finding the tree of highest likelihood. docs/search.md tells how.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "felsen/fit.h"

#pragma GCC visibility push(default)
namespace felsen {

/// Tips and outgroups are matched to the taxa as a tree's tips are to sequences.
struct SearchOptions {
  /// Independent climbs, of which the best is kept. Threads and processes take one each.
  std::size_t starts = 1;
  /// The replicates of the nonparametric bootstrap.
  std::size_t bootstrap = 0;
  /// By default that of the resumed search, or else 0.
  std::optional<std::uint64_t> seed;
  /// Each start has this tree's clades. It may lack taxa, and have polytomies.
  std::optional<Tree> start;
  /// Likewise, and so has every later tree.
  std::optional<Tree> constraint;
  /// They are written first, from a root of three children.
  std::vector<std::string> outgroup;

  /// Values of the models' parameters, and which are fixed. It may have no clock and no priors.
  PosteriorOptions model;
  EngineOptions engine;
  ProcessGroup processes;
  /// For the last fit. Its seed is the search's.
  FitOptions fit;

  /// Optional: gets the search's whole state after each round, as text.
  std::function<void(const std::string&)> save;
  /// Such a text, from the same data, models and trees. The result is that of an unbroken run.
  std::string resume_from;
};

struct ModelTrial {
  /// Its place among the partitions.
  std::size_t partition;
  std::string model;
  double log_likelihood;
  Criteria criteria;
};

struct Search {
  /// Of the unrooted tree. Its likelihood has the models that were chosen.
  Fit fit;
  std::uint64_t seed;
  /// The places of the partitions whose models were chosen.
  std::vector<std::size_t> chosen;
  /// Rough fits on the last tree, by partition and then by rising BIC.
  std::vector<ModelTrial> trials;
  /// Roughly where each start ended.
  std::vector<double> start_log_likelihoods;
  /// The bootstrap's trees.
  std::vector<Tree> replicates;
};

/// A partition whose model is `auto` gets the one of lowest BIC. A taxon without any data is left
/// out, with a warning. Throws `InputError`.
Search search(const std::vector<Partition>& partitions, const SearchOptions& options = {},
              const Monitor& monitor = {});
/// All the sequences, under one model.
Search search(const Alignment& alignment, const Model& model = Model::parse("auto"),
              const SearchOptions& options = {}, const Monitor& monitor = {});

}  // namespace felsen
#pragma GCC visibility pop
