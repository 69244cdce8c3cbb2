// The pruning operation, with the SIMD kernels attached.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "felsen/alignment.h"
#include "src/kernels/schedule.h"
#include "src/likelihood/loops.h"
#include "src/likelihood/schedule_cache.h"
#include "src/support/threads.h"

namespace felsen {

/// It refers to `patterns`, which must outlive it.
kernels::TipData tips_of(const SitePatterns& patterns);

/// What every engine needs of the patterns. Graphs refer to it, and it to no graph.
class PruningData {
 public:
  PruningData(SitePatterns site_patterns, Threads site_threads);

  /// Made when first needed, since the native engine seldom does.
  const LoopPruning& loops() const;
  std::shared_ptr<const kernels::Schedule> schedule(const ad::Value& topology) const;

  const SitePatterns patterns;
  const Threads threads;
  const kernels::TipData tips;

 private:
  mutable std::once_flag loops_are_made_;
  mutable std::optional<LoopPruning> loops_;
  mutable ScheduleCache schedules_;
};

/// Throws `ad::Error` unless the types are those of `PruningOperands` for these patterns.
void require_pruning_operands(const SitePatterns& patterns, const ad::Types& types);

ad::Value native_log_likelihoods(const std::shared_ptr<const PruningData>& data,
                                 const PruningOperands& operands);
/// Their weighted sum. One pass gives it together with its gradient.
ad::Value native_log_likelihood(const std::shared_ptr<const PruningData>& data,
                                const PruningOperands& operands, const ad::Value& weights);

}  // namespace felsen
