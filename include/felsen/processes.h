// Processes that share one analysis, as MPI's ranks do.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#pragma GCC visibility push(default)
namespace felsen {

/// By default there is one process. All must make the same calls in the same order, from their
/// main threads.
struct ProcessGroup {
  std::size_t rank = 0;
  std::size_t size = 1;
  /// Replaces the numbers by their sums over the group, with the same bits everywhere.
  std::function<void(std::span<double>)> sum = [](std::span<double>) {};
  /// Every member's text, by rank.
  std::function<std::vector<std::string>(const std::string&)> gather = [](const std::string& own) {
    return std::vector{own};
  };
};

}  // namespace felsen
#pragma GCC visibility pop
