#include "src/kernels/prune.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>
#include <vector>

#include "src/kernels/one_by_one.h"
#include "src/kernels/pass.h"

namespace felsen::kernels {
namespace {

/// What underflow takes from a site's likelihood is below 1e-300, and so cannot matter above this.
constexpr double kSafeLogLikelihood = -600;

void prune_shard(const TipData& tips, const Shard& shard, const PruningArrays& arrays,
                 Adjoints adjoints, const Threads& threads) {
  const std::size_t branch_size = arrays.categories * arrays.states * arrays.states;
  const bool is_one_by_one = prefers_one_by_one(shard, arrays);
  const auto finish = [&](const Layout& layout, const Table& root, const Shifts& shifts,
                          std::size_t first, std::size_t count) {
    finish_patterns(layout, root, shifts, arrays.patterns, shard.first_pattern + first, count);
  };
  const std::span results(arrays.patterns.log_likelihoods.value + shard.first_pattern,
                          shard.patterns);

  // Data seldom fit worse than if each tip's state were drawn by itself.
  const bool needs_scales =
      -static_cast<double>(tips.codes.size()) * std::log(arrays.states) < kSafeLogLikelihood;
  for (const Care care : {Care::kNone, Care::kRescales, Care::kKeepsWideRows}) {
    if (care == Care::kNone && needs_scales) continue;
    if (arrays.patterns.weights) {
      if (!is_one_by_one) clear(adjoints.of_branches, arrays.branches * branch_size);
      clear(adjoints.of_root, branch_size);
      if (adjoints.of_tips) clear(adjoints.of_tips, tips.partials.size());
    }
    const bool may_have_underflowed =
        is_one_by_one ? run_one_by_one(tips, shard, arrays, adjoints, care, threads)
                      : run_pass(tips, shard, arrays,
                                 {adjoints, branch_size, care, std::ref(finish), threads});
    if (!may_have_underflowed ||
        std::ranges::all_of(results, [](double x) { return x > kSafeLogLikelihood; }))
      return;
  }
}

}  // namespace

void prune(const TipData& tips, const Schedule& schedule, const PruningArrays& arrays,
           const Threads& threads) {
  const std::size_t states = arrays.states;
  const std::size_t root_size = arrays.categories * states * states;
  const std::size_t branches_size = arrays.branches * root_size;
  const std::size_t shards = schedule.shards.size();
  const bool is_gradient = static_cast<bool>(arrays.patterns.weights);
  const std::size_t tips_size = arrays.tip_adjoints ? tips.partials.size() : 0;
  if (arrays.root_adjoints) clear(arrays.root_adjoints, arrays.categories * states);
  clear(arrays.tip_adjoints, tips_size);

  // Shards run in waves, and are added up in their own order however wide a wave is.
  const Scratch scratch(arrays.has_tangents);
  std::vector<Adjoints> spare(std::min(shards, std::bit_ceil(threads.count())));
  for (Adjoints& adjoints : spare) {
    if (!is_gradient) break;
    adjoints = {shards > 1 ? scratch.take(branches_size) : Out(), scratch.take(root_size),
                tips_size > 0 ? scratch.take(tips_size) : Out()};
  }
  for (std::size_t first = 0; first < shards; first += spare.size()) {
    threads.for_each(spare.size(), [&](std::size_t i) {
      Adjoints own = spare[i];
      if (first + i == 0) own.of_branches = arrays.matrix_adjoints;
      prune_shard(tips, schedule.shards[first + i], arrays, own, threads);
    });
    for (std::size_t i = 0; is_gradient && i < spare.size(); ++i) {
      if (first + i > 0) add(spare[i].of_branches, branches_size, arrays.matrix_adjoints);
      add(spare[i].of_tips, tips_size, arrays.tip_adjoints);
      for (std::size_t category = 0; arrays.root_adjoints && category < arrays.categories;
           ++category) {
        add(spare[i].of_root + category * states * states, states,
            arrays.root_adjoints + category * states);
      }
    }
  }
}

}  // namespace felsen::kernels
