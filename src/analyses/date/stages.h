// The stages of a dating: a start, the survey that finds the outliers, and the draws.
#pragma once

#include "src/analyses/date/time_chain.h"

namespace felsen {

/// From the regression on a rooted tree, whose lengths are in substitutions. A tip starts free if
/// its node has NaN in `times`. `model` must have a clock and a tree prior.
TimeStart first_start(const Likelihood& likelihood, const Tree& tree, const Parameters& of_models,
                      const DateRanges& dates, const std::vector<double>& times,
                      PosteriorOptions model);

/// Lets each date be wrong, and returns the state that it reaches. There just the tips are free
/// whose dates are more likely wrong than not, or unknown.
TimeStart survey(const Likelihood& likelihood, const TimeStart& start, bool moves_root,
                 std::uint64_t seed, const Monitor& monitor);

struct TimeDraws {
  /// One of the draws, with the root on its most usual branch.
  Genealogy genealogy;
  /// `[node][draw]`: the height of the common ancestor of that node's tips.
  std::vector<std::vector<float>> heights;
  /// By label.
  std::map<std::string, std::vector<double>> entries;
  /// The smaller of the rate's and the root's.
  double effective_size = 0;
};

/// Until the rate and the root are known well, or up to a limit. If cancelled, it has a few.
TimeDraws draw_times(TimeChain& chain, const Monitor& monitor);

}  // namespace felsen
