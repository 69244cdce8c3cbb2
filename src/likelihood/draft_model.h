// A likelihood's data and models as the single-precision kernels take them.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "felsen/likelihood.h"
#include "src/kernels/draft.h"

namespace felsen {

/// A *draft* ranks changes to an unrooted tree. A model that is not reversible becomes the mean of
/// itself and its reversal, and marks are ignored. Its messages are values that need no tree.
class DraftModel {
 public:
  /// What has come along a branch, or a tip's partial likelihoods. It must not outlive the model.
  struct Message {
    std::shared_ptr<const float> numbers;
    bool is_tip = false;
  };
  /// The end of a branch: the two messages that meet there, or a tip alone.
  struct End {
    Message first;
    Message second;
  };
  /// The likelihood as a function of one branch's length.
  struct Curve {
    std::shared_ptr<const float> terms;
  };
  struct Peak {
    double length;
    double value;
  };

  /// `parameters` are the models', without lengths. `likelihood` must outlive this.
  DraftModel(const Likelihood& likelihood, const Parameters& parameters);
  DraftModel(const DraftModel&) = delete;
  DraftModel& operator=(const DraftModel&) = delete;

  End tip(int taxon);
  Message send(const End& from, double length);
  Curve curve(const End& one, const End& other);

  kernels::Slopes slopes(const Curve& curve, double length) const;
  double value(const Curve& curve, double length) const;
  /// For each partition's patterns in turn, with their share of Lewis's correction.
  std::vector<double> pattern_values(const Curve& curve, double length) const;
  /// Climbs from `length` until less than `tolerance` seems left.
  Peak peak(const Curve& curve, double length, double tolerance) const;

  double site_count() const { return site_count_; }
  /// Differences of values that are smaller may be rounding.
  double resolution() const { return 1e-3 + 3e-7 * site_count_; }
  /// Such a branch costs next to nothing, and is still not zero.
  double shortest_length() const { return std::min(1e-6, 1e-3 / site_count_); }
  std::size_t message_bytes() const { return size_ * sizeof(float); }

 private:
  /// A partition's patterns or, for its correction, one constant pattern for each state.
  struct Part : kernels::DraftPart {
    SitePatterns patterns;
    const Partition* corrected;
    kernels::DraftKernels kernels;
    /// Where its table begins in a message.
    std::size_t offset;
    std::vector<float> weights;
    /// A block that changes no product.
    std::vector<float> ones;
  };

  void add_part(const SitePatterns& patterns, const SubstitutionProcess& process,
                const Partition* corrected);
  static kernels::DraftFactors factors(const Part& part, const End& end);
  static kernels::Slopes correction(const Part& part, const Curve& curve, double length);
  static std::vector<double> values_of(const Part& part, const Curve& curve, double length);
  std::shared_ptr<float> allocate();

  std::vector<Part> parts_;
  std::size_t size_ = 0;
  double site_count_ = 0;
  /// The latest comes first, while it is in the cache.
  std::vector<hwy::AlignedFreeUniquePtr<float[]>> spare_;
};

}  // namespace felsen
