// What every engine needs of one set of site patterns.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "felsen/pruning.h"
#include "src/kernels/schedule.h"
#include "src/likelihood/loops.h"
#include "src/likelihood/schedule_cache.h"
#include "src/likelihood/topology.h"
#include "src/support/threads.h"

namespace felsen {

/// Graphs refer to it, and it to no graph.
class PruningData {
 public:
  PruningData(SitePatterns site_patterns, Threads site_threads);

  static const PruningData& of(const Pruning& pruning);

  /// These two are made when first needed, which is seldom.
  const LoopPruning& loops() const;
  /// For partials that may differ in every taxon and pattern.
  const std::shared_ptr<const PruningData>& with_a_row_each() const;

  std::shared_ptr<const kernels::Schedule> schedule(const ad::Value& topology) const;

  const SitePatterns patterns;
  const Threads threads;
  const kernels::TipData tips;
  const TaxonNumbers taxa;
  /// `[pattern, state]`: the product of all taxa's partials.
  const ad::Value constant_states;

 private:
  mutable std::once_flag loops_are_made_;
  mutable std::optional<LoopPruning> loops_;
  mutable std::once_flag rows_are_made_;
  mutable std::shared_ptr<const PruningData> with_a_row_each_;
  mutable ScheduleCache schedules_;
};

}  // namespace felsen
