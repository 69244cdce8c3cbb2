// One climb from a start, as a series of rounds between which it can be stored.
#pragma once

#include <cstdint>
#include <span>

#include "felsen/posterior.h"

namespace felsen {

struct Climb {
  /// What the next round does. Stored searches hold these numbers.
  enum Stage : std::uint8_t { kFitsLengths, kMoves, kKicks, kDone };

  Tree tree;
  /// The entries of the models' parameters. There are none until the first round.
  std::vector<double> values;
  double log_likelihood = 0;
  Stage stage = kFitsLengths;
  std::size_t rounds = 0;
  /// In all, and since the last that gained.
  std::size_t kicks = 0;
  std::size_t idle_kicks = 0;
};

/// What the rounds of a climb share.
struct Course {
  /// Of one process.
  const Likelihood& likelihood;
  const PosteriorOptions& model;
  std::span<const Tree> constraints;
  std::uint64_t seed;
};

/// `model`, with the values that the climb has reached under these models.
PosteriorOptions starting_at(const Climb& climb, const Likelihood& likelihood,
                             const PosteriorOptions& model);

/// By parsimony. Throws `InputError` if no tree is found that keeps all the constraints.
Climb first_tree(std::span<const Partition> partitions, std::span<const Tree> constraints,
                 std::uint64_t seed);

/// A round works on the draft, and then fits the lengths and the models. The result depends on the
/// arguments alone. It can be left by `Cancelled`.
Climb after_round(const Climb& climb, const Course& course);

}  // namespace felsen
