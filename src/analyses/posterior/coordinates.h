// The numbers in which a posterior is maximised or sampled.
//
// Each coordinate is linked to one *plain* number that lies between bounds. Most plain numbers are
// entries of parameters. The others are ratios that make the heights, odds that make shares of a
// fixed sum, and the standard scores of a relaxed clock's rates.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "felsen/ad.h"
#include "felsen/inference.h"
#include "src/analyses/posterior/joint_model.h"
#include "src/analyses/posterior/link.h"
#include "src/analyses/posterior/ratio_transform.h"

namespace felsen {

enum class Purpose : std::uint8_t {
  /// Coordinates have bounds that can be reached, and an even curvature.
  kOptimizing,
  /// They are the plain numbers, in which a sum that the data cannot split has no curvature.
  kCurvature,
  /// They have no bounds, and the density includes the Jacobian.
  kSampling,
};

class Coordinates {
 public:
  /// `model` must be valid, and outlive this. Its values are the start.
  Coordinates(const JointModel& model, Purpose purpose);
  Coordinates(const Coordinates&) = delete;
  Coordinates& operator=(const Coordinates&) = delete;

  struct Axis {
    std::size_t position;
    std::size_t entry;
    Link link;
  };
  const std::vector<Axis>& axes() const { return axes_; }
  const std::vector<double>& start() const { return start_; }

  const JointModel& model() const { return model_; }
  /// For a model with a clock.
  const RatioTransform& ratios() const { return ratios_.value(); }

  /// The free entries of all parameters in turn.
  ad::Value free_entries(const ad::Value& x) const { return free_entries_({x})[0]; }
  Parameters parameters(std::span<const double> x) const;

  struct Description {
    Parameters parameters;
    double log_prior;
    double log_jacobian;
    /// In substitutions.
    double tree_length;
  };
  Description describe(std::span<const double> x) const;

  /// The log-likelihood plus the log prior and, for sampling, the log Jacobian.
  const Objective& log_density() const { return log_density_; }

  /// The gradient of the sum of the branch lengths in substitutions, each times its weight.
  std::vector<double> slopes_of_lengths(const std::vector<double>& x,
                                        const std::vector<double>& weights) const;

  /// For the optimiser: see `RatioTransform::choose_idle_ratios`.
  void choose_idle_ratios(std::span<double> x) const;

 private:
  /// Entries whose weighted sum is `total`. Each one's plain number is its share over that of those
  /// after it, which for a Dirichlet are independent. The largest comes last, and is held at one.
  struct Shares {
    std::vector<std::int64_t> places;
    std::vector<double> weights;
    double total = 0;
    /// Even if it is the largest.
    bool keeps_first = false;
  };
  struct Point {
    ad::Values values;
    ad::Value log_jacobian;
  };

  void choose_plain_numbers();
  void add_shares(Shares shares, std::vector<bool>& is_held);
  void add_all_shares(std::vector<bool>& is_held);
  Link link_for(std::size_t position, std::size_t entry) const;
  ad::Value plain_at(const ad::Value& x, ad::Value& log_jacobian) const;
  Point point_at(const ad::Value& x) const;
  ad::Value free_entries_of(const ad::Values& values) const;

  const JointModel& model_;
  Purpose purpose_;
  std::optional<RatioTransform> ratios_;
  /// The positions of the spreads whose partners are held as standard scores.
  std::vector<std::size_t> spreads_;
  /// Where each parameter starts among all entries.
  std::vector<std::int64_t> offsets_;
  /// At the start, one for each entry.
  std::vector<double> plain_;
  std::vector<Shares> shares_;
  std::vector<Axis> axes_;
  std::vector<double> start_;
  ad::Function free_entries_;
  ad::Function description_;
  ad::Function slopes_of_lengths_;
  Objective log_density_;
};

/// What the priors, the limits and being fixed allow the heights.
RatioTransform ratio_transform_of(const JointModel& model);

}  // namespace felsen
