// The Markov chain over genealogies, and what is kept of its draws.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "felsen/date.h"
#include "src/analyses/date/parameter_moves.h"

namespace felsen {

/// Where a chain begins. Its heights go back from `present`.
struct TimeStart {
  Genealogy genealogy;
  double present;
  std::vector<TipTime> tips;
  /// With a clock and a tree prior, and values for those of their parameters that have a start.
  PosteriorOptions model;
};

/// The posterior's model on a genealogy, whose tips are taken at their heights.
JointModel model_on(const Likelihood& likelihood, const Genealogy& genealogy, double present,
                    PosteriorOptions options, std::vector<int>& numbers);

class TimeChain {
 public:
  TimeChain(const Likelihood& likelihood, const TimeStart& start, bool moves_root,
            std::uint64_t seed);

  const TimeState& state() const { return state_; }
  const ParameterMoves& parameters() const { return parameters_; }
  const JointModel& model() const { return model_; }

  /// Moves everything once. Unless `doubt` is zero, it is the prior share of wrong dates.
  void sweep(bool adapts, double doubt = 0);
  /// Fits the prior's grid to the heights as they are now.
  void regrid();

 private:
  std::vector<int> numbers_;
  JointModel model_;
  TimeState state_;
  ParameterMoves parameters_;
  std::vector<std::vector<int>> polytomies_;
  bool moves_root_;
  /// Of the dates' heights.
  Interval range_ = {0, 0};
};

}  // namespace felsen
