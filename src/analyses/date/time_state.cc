#include "src/analyses/date/time_state.h"

#include <algorithm>
#include <numeric>

#include "felsen/ad/ops.h"
#include "src/models/declaration.h"

namespace felsen {

SamplingTimes::SamplingTimes(const std::vector<TipTime>& tips) {
  for (const TipTime& tip : tips) {
    if (tip.dated) heights_.push_back(std::midpoint(tip.dated->low, tip.dated->high));
  }
  std::ranges::sort(heights_);
  const auto count = std::ssize(heights_);
  neighbours_ = std::min<std::ptrdiff_t>(count, 4);
  // Many tips may have one date.
  const double bulk = heights_[count - 1 - count / 10] - heights_[count / 10];
  least_distance_ = (bulk > 0 ? bulk : heights_.back() - heights_.front()) / 20;
}

double SamplingTimes::log_density(double height) const {
  const auto above = std::ranges::lower_bound(heights_, height) - heights_.begin();
  double distance = kInfinity;
  for (auto first = std::max<std::ptrdiff_t>(above - neighbours_, 0);
       first <= above && first + neighbours_ <= std::ssize(heights_); ++first) {
    distance = std::min(
        distance, std::max(height - heights_[first], heights_[first + neighbours_ - 1] - height));
  }
  return -3 * std::log(std::max(distance, least_distance_));
}

double TimeState::log_likelihood() const {
  double total = 0;
  for (int node = 0; node < genealogy.root(); ++node) {
    if (node != genealogy.nodes.back().children[0]) total += log_likelihood(node);
  }
  return total;
}

double TimeState::log_calibration(int node) const {
  constexpr double kSteep = 1e6;
  double total = 0;
  for (const Distribution& distribution : calibrations[node]) {
    const double height = genealogy.nodes[node].height;
    const double density = distribution.log_density(ad::tensor({height})).item();
    const double typical = distribution.typical();
    total += std::isfinite(density) ? density : -kSteep * (1 + std::abs(height / typical - 1));
  }
  return total;
}

}  // namespace felsen
