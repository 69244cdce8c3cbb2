// The state of the chain that `date` runs, and its density.
#pragma once

#include <cmath>
#include <vector>

#include "src/analyses/date/binned_prior.h"
#include "src/support/random.h"

namespace felsen {

/// How the counts of changes depend on time. With branch rates, they are negative binomial: the
/// rates are integrated out, as if they were gamma with the log-normal's variance.
struct CountModel {
  double rate;
  /// Of that gamma, or zero for a strict clock.
  double shape = 0;

  /// But for terms without the duration.
  double log_likelihood(const Changes& changes, double duration) const {
    const double mean = rate * changes.sites * duration;
    return (changes.count > 0 ? changes.count * std::log(mean) : 0) -
           (shape > 0 ? (changes.count + shape) * std::log1p(mean / shape) : mean);
  }
  /// Of the duration that the changes suggest.
  double variance(const Changes& changes) const {
    const double count = changes.count + 1;
    return count * (shape > 0 ? 1 + count / shape : 1) / std::pow(rate * changes.sites, 2);
  }
};

struct TipTime {
  /// The heights that its date allows, if it has one.
  std::optional<Interval> dated;
  /// Whether it is dated by the sequences alone, for now.
  bool is_free = false;
};

/// When tips tend to be sampled. A date far from all others is more likely a slip than a sample,
/// and the true date behind a slip is more likely among them.
class SamplingTimes {
 public:
  explicit SamplingTimes(const std::vector<TipTime>& tips);
  /// But for a constant: the inverse cube of the distance to the few nearest dates.
  double log_density(double height) const;

 private:
  std::vector<double> heights_;
  std::ptrdiff_t neighbours_;
  double least_distance_;
};

struct TimeState {
  double log_likelihood(int node) const {
    return clock.log_likelihood(genealogy.nodes[node].changes, genealogy.duration(node));
  }
  double log_likelihood() const;
  /// Of the priors on one node's height. Outside their bounds it falls steeply, and leads back.
  double log_calibration(int node) const;

  /// Metropolis's rule.
  bool accepts(double gain) {
    return gain >= 0 || (gain > -30 && random.uniform() < std::exp(gain));
  }

  Genealogy genealogy;
  std::vector<TipTime> tips;
  /// The height of the latest date that a free tip may have.
  double latest;
  /// By node.
  std::vector<std::vector<Distribution>> calibrations;
  CountModel clock;
  BinnedPrior prior;
  BinnedPrior::Tables tables;
  Random random;
  /// While dates are doubted, it weighs the heights of the tips that have one.
  std::optional<SamplingTimes> sampling;
};

}  // namespace felsen
