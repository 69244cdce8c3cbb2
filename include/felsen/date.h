// A rooted tree in calendar time, from sequences and their dates. docs/dating.md tells how.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "felsen/fit.h"
#include "felsen/io.h"

#pragma GCC visibility push(default)
namespace felsen {

struct Rooting {
  /// As jobs spell them. `kBest` is the branch that the dates favour.
  enum Kind : std::uint8_t { kBest, kKeep, kMidpoint, kOutgroup };

  Kind kind = kBest;
  /// They are matched to the tips as tips are to sequences.
  std::vector<std::string> outgroup;
};

/// The tree with a root of two children there, numbered in post-order. Unless the root is kept, its
/// lengths are fitted roughly first, and the labels of its inner nodes dropped. The best root is
/// that of a robust regression on the dates. Throws `InputError`.
Tree rooted(const Likelihood& likelihood, const Tree& tree, const Rooting& rooting,
            const DateRanges& dates = {});

struct DateOptions {
  /// Without one it is searched for.
  std::optional<Tree> tree;
  Rooting root;
  /// By default a strict clock and a constant population. The clock's own dates are not read.
  PosteriorOptions model;
  EngineOptions engine;
  std::uint64_t seed = 0;
};

struct Dating {
  /// On the dated tree. Its values are the estimates: medians, but for the substitution models'.
  Posterior posterior;
  /// Binary, with lengths in years.
  Tree tree;
  /// For each branch: the substitutions per site that the sequences alone give it.
  std::vector<double> substitutions;
  /// For each node, the root last: its date, and the central 95% of its posterior.
  std::vector<double> dates;
  std::vector<Interval> date_intervals;
  /// For each entry of each free parameter but the branches' rates. Limits that do not exist are
  /// infinite.
  std::map<std::string, std::vector<Interval>> intervals;
  /// Of `root_date`, and of the free entries of the clock's and the tree prior's parameters.
  std::map<std::string, std::vector<double>> draws;

  /// The tips whose dates the sequences contradict.
  std::vector<std::string> outliers;
  /// For those, and for the tips with a span or no date.
  std::map<std::string, double> tip_dates;
  /// If not, the inner nodes' dates have no early limits, and all estimates of time are guesses.
  bool has_signal;
  /// Of the tips that have a date, whose names follow. The line leaves out the outliers.
  std::optional<RootToTip> root_to_tip;
  std::vector<std::string> dated_tips;
  std::vector<std::string> notes;
  /// The places of the partitions whose models were `auto`.
  std::vector<std::size_t> defaulted;
};

/// The heights are integrated out, and so are the order of branches without a change and, for
/// `kBest`, the root. A model `auto` is HKY+F+G4 for DNA and LG+G4 for protein. Throws
/// `InputError`.
Dating date(const std::vector<Partition>& partitions, const DateRanges& dates,
            const DateOptions& options = {}, const Monitor& monitor = {});

}  // namespace felsen
#pragma GCC visibility pop
