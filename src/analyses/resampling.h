// Drawing sites with replacement, within each partition.
#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <span>
#include <vector>

#include "felsen/partitions.h"
#include "src/support/random.h"

namespace felsen {

/// Lists by pattern have each partition's patterns in turn.
class Resampler {
 public:
  explicit Resampler(std::span<const Partition> partitions);

  /// The patterns' own.
  const Eigen::VectorXd& weights() const { return weights_; }
  /// How often each pattern is drawn, in `scale` times as many draws as there are sites.
  Eigen::VectorXd draw(Random& random, double scale = 1) const;
  /// `[replicate][column]`: the sums of `[pattern][column]` under such weights (RELL). The same
  /// seed draws the same replicates.
  Eigen::MatrixXd totals(const Eigen::MatrixXd& values, std::size_t replicates, std::uint64_t seed,
                         double scale = 1) const;

 private:
  Eigen::VectorXd weights_;
  /// By partition: the pattern of each unit of weight.
  std::vector<std::vector<std::uint32_t>> sites_;
};

}  // namespace felsen
