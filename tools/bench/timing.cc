#include "tools/bench/timing.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "src/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tools/bench/timing.cc"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace felsen::bench::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Runs independent chains of multiply-adds, and returns how many it did.
double keep_busy(double seed, double* result) {
  constexpr int kSteps = 1'000'000;
  const hn::ScalableTag<double> d;
  const auto factor = hn::Set(d, seed);
  std::array<hn::Vec<decltype(d)>, 12> chains;
  for (auto& chain : chains) chain = hn::Set(d, seed += 1);
  for (int step = 0; step < kSteps; ++step) {
#pragma GCC unroll 12
    for (auto& chain : chains) chain = hn::MulAdd(chain, factor, factor);
  }
  for (const auto& chain : chains) *result += hn::GetLane(chain);
  return static_cast<double>(kSteps * chains.size() * hn::Lanes(d));
}

}  // namespace
}  // namespace felsen::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace felsen::bench {
namespace {

/// The first call of a turn only fills the caches, unless it is long enough not to care.
double one_turn(const Contender& contender) {
  constexpr double kTurnSeconds = 0.05;
  const double first = seconds_for(contender);
  if (first > 4 * kTurnSeconds) return first;
  double total = 0;
  int calls = 0;
  for (; total < kTurnSeconds; ++calls) total += seconds_for(contender);
  return total / calls;
}

}  // namespace

HWY_EXPORT(keep_busy);

double seconds_for(const Contender& contender) {
  if (contender.prepare) contender.prepare();
  const auto start = std::chrono::steady_clock::now();
  contender.call();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

std::vector<double> time_interleaved(const std::vector<Contender>& contenders, int turns) {
  // A first call traces, plans and takes memory.
  for (const Contender& contender : contenders) seconds_for(contender);
  std::vector<std::vector<double>> samples(contenders.size());
  for (int turn = 0; turn < turns; ++turn) {
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      samples[i].push_back(one_turn(contenders[i]));
    }
  }
  std::vector<double> medians;
  for (std::vector<double>& times : samples) {
    std::ranges::sort(times);
    medians.push_back(times[times.size() / 2]);
  }
  return medians;
}

double measure_peak() {
  kernels::simd_target();
  double count = 0;
  double sink = 0;
  const auto call = [&] { count = HWY_DYNAMIC_DISPATCH(keep_busy)(0.5, &sink); };
  const double seconds = time_interleaved({{call}}, 5)[0];
  return count / seconds;
}

}  // namespace felsen::bench
#endif
