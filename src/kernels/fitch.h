// Fitch's parsimony, on a bit for each character and state.
//
// Sets of states are `[group][state][word]`, where a group is a few words of 64 characters.
#pragma once

#include <cstddef>
#include <cstdint>

namespace felsen::kernels {

inline constexpr std::size_t kWordsPerGroup = 4;

struct FitchShape {
  std::size_t states;
  std::size_t groups;
  /// One for each word.
  const double* weights;
};

struct FitchKernels {
  /// The sets of a node from those of its children.
  void (*join)(const FitchShape&, const std::uint64_t* a, const std::uint64_t* b,
               std::uint64_t* joined);
  /// The weight of the changes that a subtree adds if it hangs between `a` and `b`.
  double (*cost)(const FitchShape&, const std::uint64_t* a, const std::uint64_t* b,
                 const std::uint64_t* subtree);
};

/// On the instruction set in use.
FitchKernels fitch_kernels();

}  // namespace felsen::kernels
