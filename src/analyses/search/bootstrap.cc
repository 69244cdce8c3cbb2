#include "src/analyses/search/bootstrap.h"

#include "src/phylo/pattern_data.h"

namespace felsen {
namespace {

/// Sites that show a single state have no counted frequencies to go by, and are drawn again.
Likelihood resampled(const Likelihood& whole, const Resampler& resampler, Random& random) {
  constexpr int kMostDraws = 1000;
  for (int draw = 1;; ++draw) {
    const Eigen::VectorXd weights = resampler.draw(random);
    std::vector<Partition> partitions = whole.partitions();
    for (std::size_t first = 0; Partition & partition : partitions) {
      const std::span own(weights.data() + first, partition.patterns.size());
      first += own.size();
      partition.patterns = reweighted(partition.patterns, own);
    }
    try {
      return Likelihood(partitions, whole.options());
    } catch (const InputError&) {
      if (draw == kMostDraws) throw;
    }
  }
}

}  // namespace

Tree bootstrap_tree(const Course& course, const Resampler& resampler) {
  Random random{course.seed, 0};
  const Likelihood likelihood = resampled(course.likelihood, resampler, random);
  Climb climb = first_tree(likelihood.partitions(), course.constraints, course.seed);
  while (climb.stage < Climb::kKicks) {
    climb = after_round(climb, {likelihood, course.model, course.constraints, course.seed});
  }
  return climb.tree;
}

}  // namespace felsen
