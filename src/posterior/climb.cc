#include "src/posterior/climb.h"

#include <cmath>
#include <map>

#include "src/posterior/coordinates.h"
#include "src/support/random.h"

namespace felsen {
namespace {

class Curvatures {
 public:
  Curvatures(const Posterior& posterior, const Coordinates& coordinates)
      : posterior_(posterior), coordinates_(coordinates) {
    for (std::size_t i = 0; i < coordinates.axes().size(); ++i) {
      const auto& [position, entry, link] = coordinates.axes()[i];
      if (position < posterior.length_parameter_count()) continue;
      // Each partition's parameters are independent of another's, but for the relative rates.
      const Parameter& parameter = posterior.parameters.list()[position];
      const std::string_view base = base_name(parameter);
      probes_[{base == "relative_rate" ? parameter.name : base, entry}].push_back(i);
    }
  }

  std::vector<double> operator()(std::span<double> position) const {
    coordinates_.choose_idle_ratios(position);
    const std::vector<double> x(position.begin(), position.end());
    std::vector<double> curvatures = of_lengths(x);
    measure_others(x, curvatures);
    for (double& curvature : curvatures) {
      if (!(curvature > 1 && std::isfinite(curvature))) curvature = 1;
    }
    return curvatures;
  }

 private:
  /// The information that counts of changes on each branch would hold. Where a coordinate moves
  /// many branches, their sum of squares is estimated with random signs.
  std::vector<double> of_lengths(const std::vector<double>& x) const {
    const double sites = posterior_.data.site_count();
    const Parameters at = posterior_.likelihood_parameters(coordinates_.parameters(x));
    const int probes = posterior_.time_tree ? 16 : 1;
    Random random{0};
    std::vector<double> sums(x.size());
    for (int probe = 0; probe < probes; ++probe) {
      std::vector<double> weights;
      for (const double length : at["branch_lengths"]) {
        // A long branch tells little, since its changes overwrite each other.
        const double information = sites / (length + 0.1 / sites) / (1 + 4 * length * length);
        weights.push_back(std::copysign(std::sqrt(information), random.uniform() - 0.5));
      }
      const std::vector<double> slopes = coordinates_.density().pull_back_lengths(x, weights);
      for (std::size_t i = 0; i < x.size(); ++i) sums[i] += slopes[i] * slopes[i] / probes;
    }
    return sums;
  }

  /// By differences of the gradient.
  void measure_others(const std::vector<double>& x, std::vector<double>& curvatures) const {
    constexpr double kStep = 1e-5;
    if (probes_.empty()) return;
    std::vector<double> before(x.size());
    std::vector<double> after(x.size());
    coordinates_.log_density(x, before);
    for (const auto& [name, axes] : probes_) {
      std::vector<double> moved = x;
      for (const std::size_t i : axes) {
        moved[i] += x[i] + kStep < coordinates_.axes()[i].link.bounds().high ? kStep : -kStep;
      }
      if (!std::isfinite(coordinates_.log_density(moved, after))) continue;
      for (const std::size_t i : axes) {
        curvatures[i] = std::abs((after[i] - before[i]) / (moved[i] - x[i]));
      }
    }
  }

  const Posterior& posterior_;
  const Coordinates& coordinates_;
  /// The axes that one difference measures.
  std::map<std::pair<std::string_view, std::size_t>, std::vector<std::size_t>> probes_;
};

std::vector<std::string> at_limits(const Posterior& posterior, const Coordinates& coordinates,
                                   const std::vector<double>& x) {
  std::vector<std::string> labels;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const auto& [position, entry, link] = coordinates.axes()[i];
    const Interval allowed = posterior.range_of(position, entry);
    const bool is_height = posterior.time_tree && position == 0;
    const bool is_ratio = is_height && link.kind == Link::kLinear;
    if ((!is_ratio && x[i] >= link.bounds().high && link.range.high < allowed.high) ||
        (!is_height && x[i] <= link.bounds().low && link.range.low > allowed.low)) {
      labels.push_back(posterior.parameters.list()[position].label(entry));
    }
  }
  return labels;
}

}  // namespace

Summit climb(Posterior& posterior, MaximizeOptions options) {
  const Coordinates coordinates(posterior, Purpose::kSearch);
  for (const Coordinates::Axis& axis : coordinates.axes()) {
    options.lower.push_back(axis.link.bounds().low);
    options.upper.push_back(axis.link.bounds().high);
  }
  options.curvatures = Curvatures(posterior, coordinates);
  const Maximum maximum = maximize(std::bind_front(&Coordinates::log_density, &coordinates),
                                   coordinates.start(), options);
  Summit summit{maximum.value, maximum.iterations, maximum.converged,
                at_limits(posterior, coordinates, maximum.position)};
  posterior.parameters = coordinates.parameters(maximum.position);
  return summit;
}

}  // namespace felsen
