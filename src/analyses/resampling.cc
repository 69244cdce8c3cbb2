#include "src/analyses/resampling.h"

#include <algorithm>
#include <cmath>

#include "src/support/cancellation.h"

namespace felsen {

Resampler::Resampler(std::span<const Partition> partitions) {
  std::vector<double> all;
  for (const Partition& partition : partitions) {
    std::vector<std::uint32_t>& sites = sites_.emplace_back();
    double total = 0;
    for (const double weight : partition.patterns.weights()) {
      total += weight;
      sites.resize(std::max(std::lround(total), total > 0 ? 1L : 0L), all.size());
      all.push_back(weight);
    }
  }
  weights_ = Eigen::VectorXd::Map(all.data(), std::ssize(all));
}

Eigen::VectorXd Resampler::draw(Random& random, double scale) const {
  Eigen::VectorXd counts = Eigen::VectorXd::Zero(weights_.size());
  for (const std::vector<std::uint32_t>& sites : sites_) {
    for (auto left = std::lround(scale * static_cast<double>(sites.size())); left > 0; --left) {
      ++counts[sites[random.below(sites.size())]];
    }
  }
  return counts;
}

Eigen::MatrixXd Resampler::totals(const Eigen::MatrixXd& values, std::size_t replicates,
                                  std::uint64_t seed, double scale) const {
  constexpr Eigen::Index kAtOnce = 32;
  Random random{seed};
  Eigen::MatrixXd sums(replicates, values.cols());
  for (Eigen::Index first = 0; first < sums.rows(); first += kAtOnce) {
    throw_if_cancelled();
    Eigen::MatrixXd counts(weights_.size(), std::min(kAtOnce, sums.rows() - first));
    for (auto column : counts.colwise()) column = draw(random, scale);
    sums.middleRows(first, counts.cols()) = counts.transpose() * values;
  }
  return sums;
}

}  // namespace felsen
