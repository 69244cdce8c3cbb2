// The most that felsen accepts: well above real use, and checked before memory is taken.
// docs/files.md lists them.
#pragma once

#include <cstddef>
#include <utility>

#include "src/support/fail.h"

namespace felsen::limits {

inline constexpr std::size_t kTaxa = 10'000'000;
inline constexpr std::size_t kTreeNodes = 2 * kTaxa;
/// A reader that has seen this many taxa counts those in the text ahead, before it stores them.
inline constexpr std::size_t kTaxaBeforeCounting = 200'000;
inline constexpr std::size_t kBytesCountedAhead = std::size_t{256} << 20U;
inline constexpr std::size_t kSites = 1'000'000'000;
inline constexpr int kStates = 64;
inline constexpr std::size_t kPartialsPerTaxon = 65'535;
inline constexpr int kCategories = 256;
inline constexpr int kThreads = 1024;
inline constexpr std::size_t kNameBytes = 1'000'000;
inline constexpr int kJsonDepth = 32;
/// Of a file that is held whole, after decompression, and of a simulated alignment.
inline constexpr std::size_t kTextBytes = std::size_t{4} << 30U;
/// The free entries of a Hessian, or of the score products.
inline constexpr std::size_t kHessianRows = 10'000;
/// The numbers in one per-site result, in the sites' scores, or in a sampler's draws.
inline constexpr std::size_t kResultEntries = 500'000'000;
inline constexpr int kPathDepth = 20;
inline constexpr std::size_t kChains = 256;
/// The starts of a search, or the replicates of its bootstrap.
inline constexpr std::size_t kClimbs = 100'000;
inline constexpr std::size_t kGridIntervals = 1000;
/// Of a regular expression.
inline constexpr std::size_t kPatternBytes = 2000;
inline constexpr double kSmallestShape = 1e-4;
inline constexpr double kLargestShape = 1e7;
inline constexpr double kSmallestBetaShape = 1e-3;
inline constexpr double kLargestBetaShape = 1e5;
/// With the most categories, a class still has a number of 16 bits.
inline constexpr std::size_t kProfiles = 250;

}  // namespace felsen::limits

namespace felsen {

/// Throws `InputError` unless there may be that many rate categories.
template <class Count>
int checked_categories(Count count) {
  if (count < 1 || std::cmp_greater(count, limits::kCategories)) {
    fail("categories must be from 1 to {}, and is {}", limits::kCategories, count);
  }
  return static_cast<int>(count);
}

}  // namespace felsen
