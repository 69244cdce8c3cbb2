// Metropolis moves of the clock's and the tree prior's parameters.
#pragma once

#include <vector>

#include "felsen/ad/function.h"
#include "src/analyses/date/time_state.h"
#include "src/analyses/posterior/joint_model.h"

namespace felsen {

class ParameterMoves {
 public:
  /// `model` gives the start and the priors, and must outlive this.
  explicit ParameterMoves(const JointModel& model);
  ParameterMoves(const ParameterMoves&) = delete;
  ParameterMoves& operator=(const ParameterMoves&) = delete;

  /// Gives the state its clock and its tables, as it needs at first and with new knots.
  void install(TimeState& state) const;
  /// Moves each free entry, and then all of time against the rate. While it `adapts`, each step's
  /// size follows how often it is accepted.
  void sweep(TimeState& state, bool adapts);

  CountModel clock() const;
  /// The free entries, by label.
  std::map<std::string, double> entries() const;
  /// All that may move, by name.
  std::map<std::string, std::vector<double>> values() const;

 private:
  struct Entry {
    std::size_t own;
    std::size_t entry;
    double step = 0.1;
  };
  using Numbers = std::vector<std::vector<double>>;

  const ParameterTable::Row& row(std::size_t own) const { return model_.table[positions_[own]]; }
  ad::Values tensors() const;
  double log_prior() const { return log_prior_(tensors())[0].item(); }
  BinnedPrior::Tables tables(const TimeState& state) const;
  /// On the logarithm, unless it may be negative or has an upper bound. Returns the log Jacobian.
  double shift(const Entry& entry, double by);
  bool move_entry(const Entry& entry, TimeState& state);
  bool stretch_time(TimeState& state);

  const JointModel& model_;
  /// In the model: the rate, its spread if it has one, and the tree prior's.
  std::vector<std::size_t> positions_;
  std::size_t first_of_tree_prior_ = 0;
  Numbers values_;
  std::vector<Entry> entries_;
  double stretch_step_ = 0.02;
  const ad::Function log_prior_;
  const ad::Function factors_;
};

}  // namespace felsen
