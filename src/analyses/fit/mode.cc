#include "src/analyses/fit/mode.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "src/analyses/fit/length_peaks.h"
#include "src/analyses/fit/smooth_pieces.h"
#include "src/likelihood/whole_likelihood.h"

namespace felsen {
namespace {

/// What another cycle at the kinks, or another start, must gain.
constexpr double kWorthwhile = 1e-3;
constexpr int kMostCycles = 200;

/// Gives the parameters that may have more than one mode their start of this number, with the
/// entries that it holds fixed, and returns whether there were any. See `Declaration::restarts`.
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
      const ParameterTable::Row& row = model.table[position];
      Parameter& parameter = model.parameters.list()[position];
      // A linked parameter may have rivals in any partition.
      const bool has_rival =
          rivals.size() > 1 || (by_partition.contains({}) && by_partition.size() > 1);
      if (!has_rival && parameter.values[0] > row.plateau) continue;
      const auto& [values, held] = row.restarts[number];
      if (!values.empty()) parameter.values = values;
      if (held) model.parameters.fix(parameter.label(*held));
      has_changed = true;
    }
  }
  return has_changed;
}

class ModeFinder {
 public:
  ModeFinder(JointModel& model, MaximizeOptions options)
      : model_(model), options_(std::move(options)) {}

  LocalMaximum run(bool tries_other_lengths) {
    LocalMaximum best = settle();
    for (std::size_t number = 0; goes_on(0, best.value); ++number) {
      const Parameters found = model_.parameters;
      if (!restart(model_, number)) break;
      try {
        if (std::optional<LocalMaximum> other = higher_peak(number, found, best.value)) {
          best = *std::move(other);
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
    if (tries_other_lengths && best.converged && !is_stopped_ && try_other_lengths(model_, probing))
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

  /// On a marked branch of no length, its omegas would have no slope.
  void lift_marked_branches() {
    Parameter& lengths = model_.parameters.list()[0];
    const std::vector<int> marks = WholeLikelihood::of(model_.likelihood)->marks_of(model_.tree);
    for (std::size_t node = 0; !model_.time_model && node < marks.size(); ++node) {
      if (marks[node] == 0 || lengths.is_fixed(node) || model_.has_prior(0)) continue;
      lengths.values[node] = std::max(lengths.values[node], 1 / model_.site_count());
    }
  }

  /// From a restart, whose holds are dropped on the way. A rough climb tells whether to go on.
  /// A nested model begins where its own fit would, and at a tie its peak is taken. Its further
  /// starts are tried only if it has come close.
  std::optional<LocalMaximum> higher_peak(std::size_t number, const Parameters& before,
                                          double best) {
    constexpr double kRoughTolerance = 0.01;
    constexpr double kLeftByRoughClimb = 0.05;
    constexpr double kClose = 2;
    const bool is_nested = model_.parameters.free_entries().size() < before.free_entries().size();
    if (is_nested) {
      if (nested_peak_.value_or(best) < best - kClose) return std::nullopt;
      model_.parameters = start_;
      restart(model_, number);
    }
    lift_marked_branches();
    if (!model_.time_model) {
      const double rough = step(false, kRoughTolerance).value;
      if (is_nested) nested_peak_ = std::max(nested_peak_.value_or(rough), rough);
      if (rough < best - (is_nested ? kLeftByRoughClimb : 0)) return std::nullopt;
    }
    if (is_nested) {
      settle();
      for (std::size_t i = 0; i < before.list().size(); ++i)
        model_.parameters.list()[i].fixed = before.list()[i].fixed;
    }
    LocalMaximum peak = settle();
    const double needed = is_nested && peak.converged ? -1e-7 : kWorthwhile;
    return peak.value > best + needed ? std::optional(std::move(peak)) : std::nullopt;
  }

  LocalMaximum step(bool has_kinks, double least_tolerance = -kInfinity) {
    MaximizeOptions options = options_;
    options.tolerance = std::max(options.tolerance, least_tolerance);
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
  const Parameters start_ = model_.parameters;
  std::optional<double> nested_peak_;
  std::size_t iterations_ = 0;
  bool is_stopped_ = false;
};

}  // namespace

LocalMaximum find_mode(JointModel& model, MaximizeOptions options) {
  return ModeFinder(model, std::move(options)).run(!model.time_model);
}

LocalMaximum find_mode_of_models(JointModel& model, MaximizeOptions options) {
  return ModeFinder(model, std::move(options)).run(false);
}

}  // namespace felsen
