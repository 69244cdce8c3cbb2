#include "src/kernels/fitch.h"

#include <array>
#include <bit>

#include "src/kernels/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "src/kernels/fitch.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace felsen::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using D = hn::CappedTag<std::uint64_t, kWordsPerGroup>;
using Words = hn::Vec<D>;

/// Gives `take` the place and the joined set of each state, for the words from `first` on.
template <class Take>
HWY_INLINE void for_each_state(std::size_t states, const std::uint64_t* a, const std::uint64_t* b,
                               std::size_t first, const Take& take) {
  const std::size_t end = first + states * kWordsPerGroup;
  Words overlap = hn::Zero(D());
  for (std::size_t i = first; i < end; i += kWordsPerGroup) {
    overlap = overlap | (hn::LoadU(D(), a + i) & hn::LoadU(D(), b + i));
  }
  for (std::size_t i = first; i < end; i += kWordsPerGroup) {
    const Words x = hn::LoadU(D(), a + i);
    const Words y = hn::LoadU(D(), b + i);
    take(i, (x & y) | hn::AndNot(overlap, x | y));
  }
}

/// `kStates` is their number, or zero if only the shape knows it.
template <std::size_t kStates>
HWY_INLINE void join_sets(const FitchShape shape, const std::uint64_t* a, const std::uint64_t* b,
                          std::uint64_t* joined) {
  const std::size_t states = kStates > 0 ? kStates : shape.states;
  for (std::size_t group = 0; group < shape.groups; ++group) {
    for (std::size_t word = 0; word < kWordsPerGroup; word += hn::Lanes(D())) {
      for_each_state(states, a, b, group * states * kWordsPerGroup + word,
                     [&](std::size_t i, Words set)
                         __attribute__((always_inline)) { hn::StoreU(set, D(), joined + i); });
    }
  }
}

template <std::size_t kStates>
HWY_INLINE double weigh_changes(const FitchShape shape, const std::uint64_t* a,
                                const std::uint64_t* b, const std::uint64_t* subtree) {
  const std::size_t states = kStates > 0 ? kStates : shape.states;
  std::array<double, kWordsPerGroup> sums{};
  for (std::size_t group = 0; group < shape.groups; ++group) {
    std::array<std::uint64_t, kWordsPerGroup> fitting;
    for (std::size_t word = 0; word < kWordsPerGroup; word += hn::Lanes(D())) {
      Words fits = hn::Zero(D());
      for_each_state(states, a, b, group * states * kWordsPerGroup + word,
                     [&](std::size_t i, Words set) __attribute__((always_inline)) {
                       fits = fits | (set & hn::LoadU(D(), subtree + i));
                     });
      hn::StoreU(fits, D(), &fitting[word]);
    }
    for (std::size_t word = 0; word < kWordsPerGroup; ++word) {
      sums[word] += shape.weights[group * kWordsPerGroup + word] * std::popcount(~fitting[word]);
    }
  }
  return sums[0] + sums[1] + sums[2] + sums[3];
}

void join(const FitchShape& shape, const std::uint64_t* a, const std::uint64_t* b,
          std::uint64_t* joined) {
  shape.states == 4 ? join_sets<4>(shape, a, b, joined) : join_sets<0>(shape, a, b, joined);
}

double cost(const FitchShape& shape, const std::uint64_t* a, const std::uint64_t* b,
            const std::uint64_t* subtree) {
  return shape.states == 4 ? weigh_changes<4>(shape, a, b, subtree)
                           : weigh_changes<0>(shape, a, b, subtree);
}

FitchKernels choose_fitch_kernels() { return {join, cost}; }

}  // namespace
}  // namespace felsen::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace felsen::kernels {

HWY_EXPORT(choose_fitch_kernels);

FitchKernels fitch_kernels() {
  simd_target();
  return HWY_DYNAMIC_DISPATCH(choose_fitch_kernels)();
}

}  // namespace felsen::kernels
#endif
