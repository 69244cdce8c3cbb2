#include "src/analyses/fit/local_maximum.h"

#include <cmath>
#include <map>

#include "src/analyses/posterior/coordinates.h"
#include "src/support/random.h"

namespace felsen {
namespace {

/// Each round of the optimiser begins with several looks at the point where the last one ended.
Objective remembering_last(const Objective& objective) {
  struct Point {
    std::vector<double> x;
    std::vector<double> gradient;
    std::optional<double> value;
  };
  return [&objective, last = std::make_shared<Point>()](std::span<const double> x,
                                                        std::span<double> gradient) {
    if (!last->value || !std::ranges::equal(x, last->x)) {
      const double value = objective(x, gradient);
      *last = {{x.begin(), x.end()}, {gradient.begin(), gradient.end()}, value};
    }
    std::ranges::copy(last->gradient, gradient.begin());
    return last->value.value();
  };
}

double at_least(double floor, double curvature) {
  return curvature > floor && std::isfinite(curvature) ? curvature : floor;
}

/// What a count of changes is expected to tell of a length. A long branch tells little, since its
/// changes overwrite each other.
double information(double length, double sites) {
  return sites / (length + 0.1 / sites) / (1 + 4 * length * length);
}

class Curvatures {
 public:
  Curvatures(const JointModel& model, const Coordinates& coordinates, Objective log_density)
      : model_(model), coordinates_(coordinates), log_density_(std::move(log_density)) {
    // Each partition's parameters are independent of another's, but for the relative rates. So the
    // first of all partitions are moved together, then the second, and so on.
    std::vector<std::int64_t> groups;
    for (const ParameterTable::Row& row : model.table.rows()) {
      const bool follows =
          !groups.empty() && model.table[groups.size() - 1].partition == row.partition;
      groups.push_back(row.role == Role::kRelativeRate ? -1
                       : !row.partition                ? -2 - std::ssize(groups)
                       : follows                       ? groups.back() + 1
                                                       : 0);
    }
    for (std::size_t i = 0; i < coordinates.axes().size(); ++i) {
      const auto& [position, entry, link] = coordinates.axes()[i];
      if (model.makes_lengths(position)) continue;
      const ParameterTable::Row& row = model.table[position];
      const bool is_rate = row.role == Role::kRelativeRate;
      const std::size_t place = is_rate ? row.partition.value() : entry;
      const std::size_t shares = is_rate                      ? model.likelihood.partitions().size()
                                 : model.is_simplex(position) ? row.values.size()
                                                              : 0;
      // The odds of many shares are nearly independent, and so need only a few differences.
      probes_[{groups[position], shares > 8 ? place % 3 : place}].push_back(i);
    }
  }

  std::vector<double> operator()(std::span<double> position) {
    coordinates_.choose_idle_ratios(position);
    const std::vector<double> x(position.begin(), position.end());
    std::vector<double> curvatures = of_lengths(x);
    if (is_near_last(x)) {
      for (const auto& [group, axes] : probes_) {
        for (const std::size_t i : axes) curvatures[i] = last_curvatures_[i];
      }
    } else {
      measure_others(x, curvatures);
      last_position_ = x;
    }
    for (double& curvature : curvatures) curvature = at_least(1, curvature);
    if (model_.time_tree && model_.heights().is_free()) measure_ratios(x, curvatures);
    return last_curvatures_ = curvatures;
  }

 private:
  /// Whether no probed coordinate has moved far since it was measured, by itself or in standard
  /// errors.
  bool is_near_last(const std::vector<double>& x) const {
    if (last_position_.empty()) return false;
    for (const auto& [group, axes] : probes_) {
      for (const std::size_t i : axes) {
        const double step = std::abs(x[i] - last_position_[i]);
        if (step > 0.1 || step * step * last_curvatures_[i] > 1) return false;
      }
    }
    return true;
  }

  /// The information that counts of changes on each branch would hold. Where a coordinate moves
  /// many branches, their sum of squares is estimated with random signs.
  std::vector<double> of_lengths(const std::vector<double>& x) const {
    const double sites = model_.site_count();
    const ad::Value lengths = model_.likelihood_values(coordinates_.parameters(x).tensors())[0];
    const int probes = model_.time_tree ? 16 : 1;
    Random random{0};
    std::vector<double> sums(x.size());
    for (int probe = 0; probe < probes; ++probe) {
      std::vector<double> weights;
      for (const double length : lengths.doubles()) {
        weights.push_back(
            std::copysign(std::sqrt(information(length, sites)), random.uniform() - 0.5));
      }
      const std::vector<double> slopes = coordinates_.slopes_of_lengths(x, weights);
      for (std::size_t i = 0; i < x.size(); ++i) sums[i] += slopes[i] * slopes[i] / probes;
    }
    return sums;
  }

  /// Durations are linear in a ratio, so there a branch has the curvature of the changes that it
  /// shows, which its slope tells. Those that are expected would stiffen every short branch.
  void measure_ratios(const std::vector<double>& x, std::vector<double>& curvatures) const {
    constexpr double kLeastShown = 0.1;
    // Between close dates a ratio hardly matters, and with the usual floor it would creep.
    constexpr double kLeastOfRatio = 0.01;
    const TimeTree& tree = model_.time_tree.value();
    const double sites = model_.site_count();
    const Parameters here = coordinates_.parameters(x);
    const std::vector<double> rates = model_.time_model.value().rates(here.tensors()).to_vector();
    const Parameters own = model_.likelihood_parameters(here);
    const Evaluation slopes = model_.likelihood.evaluate(model_.topology, own, {.gradient = true});

    std::vector<double> above(tree.internal_nodes().size());
    std::vector<double> to_tips(above.size());
    for (int node = 0; node < tree.tree().root(); ++node) {
      const double shown =
          at_least(kLeastShown, 1 + slopes.gradient.list()[0].values[node] / sites);
      (tree.tree().is_tip(node) ? to_tips[tree.place_of(tree.tree().parents()[node])]
                                : above[tree.place_of(node)]) +=
          shown * information(own.list()[0].values[node], sites) *
          std::pow(rates[node % rates.size()], 2);
    }
    const std::vector<double> all =
        coordinates_.ratios().curvatures(here.list()[0].values, above, std::move(to_tips));
    for (std::size_t i = 0; i < x.size(); ++i) {
      const auto& [position, entry, link] = coordinates_.axes()[i];
      if (position == 0 && entry + 1 < all.size())
        curvatures[i] = at_least(kLeastOfRatio, all[entry]);
    }
  }

  /// By differences of the gradient.
  void measure_others(const std::vector<double>& x, std::vector<double>& curvatures) const {
    constexpr double kStep = 1e-5;
    if (probes_.empty()) return;
    std::vector<double> before(x.size());
    std::vector<double> after(x.size());
    log_density_(x, before);
    for (const auto& [group, axes] : probes_) {
      std::vector<double> moved = x;
      for (const std::size_t i : axes) {
        moved[i] += x[i] + kStep < coordinates_.axes()[i].link.bounds().high ? kStep : -kStep;
      }
      if (!std::isfinite(coordinates_.log_density()(moved, after))) continue;
      for (const std::size_t i : axes) {
        curvatures[i] = std::abs((after[i] - before[i]) / (moved[i] - x[i]));
      }
    }
  }

  const JointModel& model_;
  const Coordinates& coordinates_;
  Objective log_density_;
  std::vector<double> last_position_;
  std::vector<double> last_curvatures_;
  /// The axes that one difference measures.
  std::map<std::pair<std::int64_t, std::size_t>, std::vector<std::size_t>> probes_;
};

std::vector<std::string> at_limits(const JointModel& model, const Coordinates& coordinates,
                                   const std::vector<double>& x) {
  std::vector<std::string> labels;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const auto& [position, entry, link] = coordinates.axes()[i];
    const Interval allowed = model.range_of(position, entry);
    const bool is_height = model.time_tree && position == 0;
    const bool is_ratio = is_height && link.kind == Link::kLinear;
    if ((!is_ratio && x[i] >= link.bounds().high && link.range.high < allowed.high) ||
        (!is_height && x[i] <= link.bounds().low && link.range.low > allowed.low)) {
      labels.push_back(model.parameters.list()[position].label(entry));
    }
  }
  return labels;
}

}  // namespace

LocalMaximum maximize_locally(JointModel& model, MaximizeOptions options) {
  const Coordinates coordinates(model, Purpose::kOptimizing);
  for (const Coordinates::Axis& axis : coordinates.axes()) {
    options.lower.push_back(axis.link.bounds().low);
    options.upper.push_back(axis.link.bounds().high);
  }
  const Objective log_density = remembering_last(coordinates.log_density());
  options.curvatures = Curvatures(model, coordinates, log_density);
  const Maximum maximum = maximize(log_density, coordinates.start(), options);
  LocalMaximum found{maximum.value, maximum.iterations, maximum.converged,
                     at_limits(model, coordinates, maximum.position)};
  model.parameters = coordinates.parameters(maximum.position);
  return found;
}

}  // namespace felsen
