#include "src/likelihood/pruning_data.h"

#include <utility>

#include "src/phylo/pattern_data.h"
#include "src/phylo/statistics.h"

namespace felsen {
namespace {

kernels::TipData tips_of(const SitePatterns& patterns) {
  const PatternData& data = PatternData::of(patterns);
  std::vector<std::span<const std::uint16_t>> codes;
  for (std::size_t i = 0; i < data.taxa.size(); ++i) codes.push_back(data.codes_of(i));
  return {std::move(codes), data.partials, data.first_rows,
          static_cast<std::size_t>(data.state_count)};
}

}  // namespace

PruningData::PruningData(SitePatterns site_patterns, Threads site_threads)
    : patterns(std::move(site_patterns)),
      threads(std::move(site_threads)),
      tips(tips_of(patterns)),
      taxa(patterns.taxa()),
      constant_states(ad::tensor(constant_partials(patterns),
                                 {std::ssize(patterns.weights()), patterns.state_count()})) {}

const LoopPruning& PruningData::loops() const {
  std::call_once(loops_are_made_, [&] { loops_.emplace(patterns); });
  return *loops_;
}

const std::shared_ptr<const PruningData>& PruningData::with_a_row_each() const {
  std::call_once(rows_are_made_, [&] {
    with_a_row_each_ =
        std::make_shared<const PruningData>(felsen::with_a_row_each(patterns), threads);
  });
  return with_a_row_each_;
}

std::shared_ptr<const kernels::Schedule> PruningData::schedule(const ad::Value& topology) const {
  return schedules_.find_or_make(topology.integers(), [&] {
    return std::make_shared<const kernels::Schedule>(tips, topology.integers(), threads);
  });
}

}  // namespace felsen
