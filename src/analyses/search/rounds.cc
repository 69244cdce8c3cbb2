#include "src/analyses/search/rounds.h"

#include <algorithm>
#include <cmath>

#include "src/analyses/fit/rough_fit.h"
#include "src/analyses/search/climber.h"
#include "src/support/fail.h"

namespace felsen {
namespace {

constexpr double kFirstLength = 0.02;
constexpr double kWorthwhile = 0.1;
constexpr std::size_t kMostRoundsOfMoves = 10;
constexpr std::size_t kMostKicksPerRound = 64;
/// Kicks end when this many in a row, or twice the tree's regions, have gained nothing.
constexpr std::size_t kFewestIdleKicks = 16;
constexpr std::size_t kMostIdleKicks = 60;
constexpr std::size_t kMostKicksPerRegion = 8;

/// Of many regions, a round takes an even sample.
void kick(Climber& climber, double worthwhile, Random& random, Climb& climb) {
  const std::vector<Port> centres = climber.centres(random);
  const std::size_t count = std::min(centres.size(), kMostKicksPerRound);
  for (std::size_t i = 0; i < count; ++i, ++climb.kicks) {
    const double gain = climber.kick(centres[i * centres.size() / count], random);
    climb.idle_kicks = gain > worthwhile ? 0 : climb.idle_kicks + 1;
  }
  if (climb.idle_kicks >= std::clamp(2 * centres.size(), kFewestIdleKicks, kMostIdleKicks) ||
      climb.kicks >= kMostKicksPerRegion * centres.size() + 2 * kFewestIdleKicks) {
    climb.stage = Climb::kDone;
  }
}

Parameters parameters_of(const Climb& climb, const Likelihood& likelihood) {
  Parameters parameters = likelihood.model_parameters();
  parameters.set_entries(climb.values);
  return parameters;
}

}  // namespace

PosteriorOptions starting_at(const Climb& climb, const Likelihood& likelihood,
                             const PosteriorOptions& model) {
  return climb.values.empty() ? model
                              : starting_from(parameters_of(climb, likelihood), likelihood, model);
}

Climb first_tree(std::span<const Partition> partitions, std::span<const Tree> constraints,
                 std::uint64_t seed) {
  const std::vector<std::string>& taxa = partitions[0].patterns.taxa();
  if (taxa.size() == 2) return {Tree({2, 2}, {kFirstLength, kFirstLength}, taxa)};
  const Characters characters(partitions, constraints);
  Random random{seed};
  const UnrootedTree tree = parsimony_tree(characters, random);
  if (Parsimony(characters, tree).score() >=
      kConstraintWeight * static_cast<double>(characters.clade_count() + 1)) {
    fail("the starting tree goes against the constraint, or both lack too many taxa to be joined");
  }
  const Tree rooted = tree.rooted_beside(0, taxa);
  return {rooted.with_lengths(std::vector<double>(rooted.branch_count(), kFirstLength))};
}

Climb after_round(const Climb& climb, const Course& course) {
  const std::vector<Partition>& partitions = course.likelihood.partitions();
  const std::vector<std::string>& taxa = partitions[0].patterns.taxa();
  Climb next = climb;
  ++next.rounds;
  if (climb.stage == Climb::kFitsLengths) {
    next.stage = taxa.size() > 3 ? Climb::kMoves : Climb::kDone;
  } else {
    const UnrootedTree tree(climb.tree, taxa);
    const Characters characters(partitions, course.constraints, &tree);
    DraftModel model(course.likelihood, parameters_of(climb, course.likelihood));
    Climber climber(model, characters, tree);
    const double worthwhile = kWorthwhile + 10 * model.resolution();
    Random random{course.seed, climb.rounds};
    if (climb.stage == Climb::kKicks) {
      kick(climber, worthwhile, random, next);
    } else if (climber.climb() < worthwhile || climb.rounds >= kMostRoundsOfMoves) {
      next.stage = Climb::kKicks;
    }
    next.tree = climber.tree().rooted_beside(0, taxa);
  }
  RoughFit fitted =
      rough_fit(course.likelihood, next.tree, starting_at(climb, course.likelihood, course.model),
                climb.stage == Climb::kFitsLengths ? Effort::kOtherStarts : Effort::kNearestPeak);
  next.tree = std::move(fitted.tree);
  next.values = fitted.parameters.entries();
  next.log_likelihood = fitted.log_likelihood;
  return next;
}

}  // namespace felsen
