// Transition matrices of several rate matrices, each of which serves its own lengths at once.
#include <vector>

#include "src/kernels/exponential.h"

namespace felsen::kernels {
namespace {

void exponentiate_some(const ExponentialArrays& all, std::size_t matrix,
                       const std::vector<std::size_t>& places) {
  const std::size_t size = all.states * all.states;
  const Scratch scratch(all.has_tangents);
  const auto gathered = [&](In from, std::size_t width) {
    const Out to = scratch.take(places.size() * width);
    for (std::size_t i = 0; i < places.size(); ++i) {
      copy(from + places[i] * width, width, to + i * width);
    }
    return to;
  };
  const auto scatter = [&](In from, std::size_t width, Out to) {
    for (std::size_t i = 0; to && i < places.size(); ++i) {
      copy(from + i * width, width, to + places[i] * width);
    }
  };
  ExponentialArrays own{all.has_tangents, all.states, places.size(), all.rates + matrix * size,
                        gathered(all.lengths, 1)};
  if (all.matrices) own.matrices = scratch.take(places.size() * size);
  if (all.matrix_adjoints) own.matrix_adjoints = gathered(all.matrix_adjoints, size);
  if (all.rate_adjoints) own.rate_adjoints = all.rate_adjoints + matrix * size;
  if (all.length_adjoints) own.length_adjoints = scratch.take(places.size());
  exponentiate(own);
  scatter(own.matrices, size, all.matrices);
  scatter(own.length_adjoints, 1, all.length_adjoints);
}

}  // namespace

void exponentiate(const ExponentialArrays& arrays, std::size_t matrices,
                  std::span<const std::int64_t> choices) {
  if (matrices == 1) {
    exponentiate(arrays);
    return;
  }
  std::vector<std::vector<std::size_t>> places(matrices);
  for (std::size_t i = 0; i < arrays.count; ++i) places[choices[i % choices.size()]].push_back(i);
  if (arrays.rate_adjoints) clear(arrays.rate_adjoints, matrices * arrays.states * arrays.states);
  for (std::size_t matrix = 0; matrix < matrices; ++matrix) {
    if (!places[matrix].empty()) exponentiate_some(arrays, matrix, places[matrix]);
  }
}

}  // namespace felsen::kernels
