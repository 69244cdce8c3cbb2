#include "src/analyses/fit/mode.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "src/analyses/fit/length_peaks.h"
#include "src/analyses/fit/smooth_pieces.h"

namespace felsen {
namespace {

/// What another cycle at the kinks, or another start, must gain.
constexpr double kWorthwhile = 1e-3;
constexpr int kMostCycles = 200;

/// Gives the parameters that may have more than one mode their start of this number, and returns
/// whether there were any. See `Declaration::restarts`.
bool restart(JointModel& model, std::size_t number) {
  std::map<std::optional<std::size_t>, std::vector<std::size_t>> by_partition;
  for (std::size_t position = 0; position < model.table.size(); ++position) {
    const ParameterTable::Row& row = model.table[position];
    if (number < row.restarts.size() && !has_fixed_entry(model.parameters.list()[position])) {
      by_partition[row.partition].push_back(position);
    }
  }

  bool has_changed = false;
  for (const auto& [partition, rivals] : by_partition) {
    for (const std::size_t position : rivals) {
      std::vector<double>& values = model.parameters.list()[position].values;
      if (rivals.size() == 1 && values[0] > model.table[position].plateau) continue;
      values = model.table[position].restarts[number];
      has_changed = true;
    }
  }
  return has_changed;
}

class ModeFinder {
 public:
  ModeFinder(JointModel& model, MaximizeOptions options)
      : model_(model), options_(std::move(options)) {}

  LocalMaximum run() {
    LocalMaximum best = settle();
    for (std::size_t number = 0; goes_on(0, best.value); ++number) {
      const Parameters found = model_.parameters;
      if (!restart(model_, number)) break;
      try {
        if (LocalMaximum other = settle(); other.value > best.value + kWorthwhile) {
          best = std::move(other);
          continue;
        }
      } catch (const InputError&) {
        is_stopped_ = true;  // A prior rules such starts out.
        model_.height_limits.clear();
      }
      model_.parameters = found;
    }
    const MaximizeOptions probing{
        .goes_on = [&](std::size_t, double) { return goes_on(0, best.value); }};
    if (!model_.time_model && best.converged && !is_stopped_ && try_other_lengths(model_, probing))
      best = settle();
    best.iterations = iterations_;
    return best;
  }

 private:
  bool goes_on(std::size_t iteration, double value) {
    is_stopped_ =
        is_stopped_ || (options_.goes_on && !options_.goes_on(iterations_ + iteration, value));
    return !is_stopped_;
  }

  LocalMaximum step(bool has_kinks) {
    MaximizeOptions options = options_;
    options.has_kinks = has_kinks;
    options.most_iterations -= std::min(iterations_, options.most_iterations);
    options.goes_on = std::bind_front(&ModeFinder::goes_on, this);
    LocalMaximum maximum = maximize_locally(model_, std::move(options));
    iterations_ += maximum.iterations;
    return maximum;
  }

  /// Where the density or the coordinates are rough, a free run is followed by runs within its
  /// smooth pieces.
  LocalMaximum settle() {
    if (!model_.time_model || !model_.heights().is_free()) return step(false);
    const bool is_rough = model_.has_rough_tree_prior();
    if (!is_rough && ceilings_of(model_).empty()) return step(false);
    LocalMaximum maximum = step(true);
    double before = -kInfinity;
    for (int cycle = 0; maximum.converged && maximum.value > before + kWorthwhile; ++cycle) {
      maximum.converged = cycle < kMostCycles && goes_on(0, maximum.value);
      if (!maximum.converged) break;
      before = maximum.value;
      step_into_better_pieces(model_);
      confine_to_pieces(model_, true);
      maximum = step(is_rough);
      model_.height_limits.clear();
    }
    if (!maximum.converged) return maximum;

    // The other parameters are smooth, and so must have no slope left.
    const std::vector<bool> fixed = std::exchange(
        model_.heights().fixed, std::vector<bool>(model_.heights().values.size(), true));
    maximum = step(false);
    model_.heights().fixed = fixed;
    return maximum;
  }

  JointModel& model_;
  const MaximizeOptions options_;
  std::size_t iterations_ = 0;
  bool is_stopped_ = false;
};

}  // namespace

LocalMaximum find_mode(JointModel& model, MaximizeOptions options) {
  return ModeFinder(model, std::move(options)).run();
}

}  // namespace felsen
