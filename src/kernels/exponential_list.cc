// Transition matrices of several rate matrices, each of which serves its own lengths at once.

#include <algorithm>
#include <vector>

#include "src/kernels/exponential.h"
#include "src/support/threads.h"

namespace felsen::kernels {

Entries::Entries(std::span<const std::int64_t> flags, std::size_t states)
    : of_row(states), of_column(states) {
  for (std::size_t i = 0; i < states; ++i) {
    for (std::size_t j = 0; j < states; ++j) {
      if (i != j && flags[i * states + j] == 0) continue;
      of_row[i].push_back(j);
      of_column[j].push_back(i);
    }
  }
}

void exponentiate(const ExponentialArrays& arrays, std::size_t matrices,
                  std::span<const std::int64_t> choices) {
  if (matrices == 1) {
    exponentiate(arrays);
    return;
  }
  const std::size_t size = arrays.states * arrays.states;
  if (arrays.rate_adjoints) clear(arrays.rate_adjoints, matrices * size);
  if (arrays.length_adjoints) clear(arrays.length_adjoints, arrays.count);

  // A class of weight zero leaves adjoints of zero.
  const auto is_idle = [&](std::size_t place) {
    const auto is_zero = [&](const double* all) {
      return std::all_of(all + place * size, all + (place + 1) * size,
                         [](double x) { return x == 0; });
    };
    return !arrays.matrices && is_zero(arrays.matrix_adjoints.value) &&
           is_zero(arrays.matrix_adjoints.tangent);
  };
  std::vector<std::vector<std::size_t>> places(matrices);
  for (std::size_t i = 0; i < arrays.count; ++i) {
    if (!is_idle(i)) places[choices[i % choices.size()]].push_back(i);
  }

  const Threads one(1);
  // A series has about a dozen terms.
  const bool is_small = 12 * arrays.count * size < kSmallestSharedWork;
  (is_small ? one : Threads::of_this_task()).for_each(matrices, [&](std::size_t matrix) {
    if (places[matrix].empty()) return;
    ExponentialArrays own = arrays;
    own.count = places[matrix].size();
    own.places = places[matrix].data();
    own.rates = arrays.rates + matrix * size;
    if (arrays.rate_adjoints) own.rate_adjoints = arrays.rate_adjoints + matrix * size;
    exponentiate(own);
  });
}

}  // namespace felsen::kernels
