#include "src/kernels/scaling.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "src/support/exponents.h"

namespace felsen::kernels {
namespace {

/// Far above `kSafeMessage`, so that a table stays safe for many nodes after it is rescaled.
constexpr double kSmallMessage = 0x1p-150;

/// Rows of shifts are padded to whole groups, each of which is added by one instruction.
using Group = std::array<std::int32_t, 4>;

}  // namespace

void rescale(const Layout& layout, const Table& table, std::size_t row_count,
             std::vector<Rescaling>& done) {
  for (std::uint32_t category = 0; category < layout.categories; ++category) {
    const double* states = table.messages.value + layout.offset_of(category, table.slab_stride);
    for (std::uint32_t row = 0; row < row_count; ++row, states += layout.row_size) {
      if (states[0] >= kSmallMessage) continue;
      const double largest = std::ranges::max(layout.states_at(states));
      if (!(largest < kSmallMessage && largest > 0)) continue;
      done.push_back({static_cast<std::size_t>(states - table.messages.value), row, category,
                      -binary_exponent(largest)});
      apply(done.back(), layout, table.messages);
    }
  }
}

void apply(const Rescaling& rescaling, const Layout& layout, Out numbers) {
  const double factor = power_of_two(rescaling.shift);
  const Out states = numbers + rescaling.offset;
  // The padding is scaled too: it repeats a state.
  const std::size_t count = layout.categories_per_slab == 1 ? layout.row_size : layout.states;
  for (std::size_t i = 0; i < count; ++i) {
    states.value[layout.place_of(i)] *= factor;
    if (numbers.has_tangent()) states.tangent[layout.place_of(i)] *= factor;
  }
}

void Shifts::start(std::size_t row_count, std::size_t categories) {
  stride_ = round_up(categories, Group().size());
  totals_.resize(row_count * stride_);
}

void Shifts::add(const Layout& layout, std::size_t row_count,
                 std::span<const Rescaling> rescalings) {
  if (!rescalings.empty()) start(row_count, layout.categories);
  for (const Rescaling& own : rescalings) totals_[own.row * stride_ + own.category] += own.shift;
}

void Shifts::inherit(const Shifts& child, const std::uint32_t* rows) {
  const std::size_t stride = stride_;
  const std::size_t row_count = totals_.size() / stride;
  for (std::size_t first = 0; first < stride; first += Group().size()) {
    const std::int32_t* from = child.totals_.data() + first;
    std::int32_t* to = totals_.data() + first;
    for (std::size_t row = 0; row < row_count; ++row, to += stride) {
      Group more;
      std::memcpy(more.data(), from + rows[row] * stride, sizeof more);
      for (std::size_t i = 0; i < more.size(); ++i) to[i] += more[i];
    }
  }
}

}  // namespace felsen::kernels
