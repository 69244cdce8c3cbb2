#include "src/models/selection/selection_model.h"

#include <numeric>

namespace felsen {

OmegaChoices one_class_each(std::int64_t omegas) {
  std::vector<std::int64_t> each(omegas);
  std::iota(each.begin(), each.end(), 0);
  return {each};
}

Declaration declare_omega(std::vector<double> defaults, bool is_list) {
  return {.name = "omega",
          .meaning = "the rate of changes of amino acid over that of the others",
          .defaults = std::move(defaults),
          .is_list = is_list,
          .prior = Distribution{Distribution::kLognormal, {-1, 2}}};
}

Declaration declare_purifying_omega() {
  Declaration omega = declare_omega({0.2}, false);
  omega.prior = {Distribution::kUniform, {0, 1}};
  omega.limits = {0, 1};
  return omega;
}

Declaration declare_positive_omega() {
  return {.name = "positive_omega",
          .meaning = "that of the sites under positive selection, at least 1",
          .defaults = {3},
          .prior = Distribution{Distribution::kUniform, {1, 50}},
          .limits = {1, kInfinity},
          .tried = Interval{1, 999}};
}

std::vector<double> grid_omegas() {
  std::vector<double> omegas(2 * kGridSteps + 1, 1);
  for (int i = 0; i < kGridSteps; ++i) {
    omegas[i] = (i + 0.5) / kGridSteps;
    omegas[kGridSteps + 1 + i] = 1.5 + i;
  }
  return omegas;
}

// The centres of the small triangles into which ten rows cut the large one.
std::vector<std::array<double, 3>> grid_weights() {
  std::vector<std::array<double, 3>> all;
  for (int row = 0; row < kGridSteps; ++row) {
    for (int place = 0; place <= 2 * row; ++place) {
      const int first = 1 + 3 * (place / 2) + place % 2;
      const int second = 1 + 3 * (kGridSteps - 1 - row) + place % 2;
      const double whole = 3 * kGridSteps;
      all.push_back({first / whole, second / whole, (whole - first - second) / whole});
    }
  }
  return all;
}

}  // namespace felsen
