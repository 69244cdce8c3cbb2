#include "src/kernels/posteriors.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "src/support/exponents.h"

namespace felsen::kernels {
namespace {

/// One category of one of the two messages, by pattern.
struct Side {
  Side(const Message& message, const Layout& layout, std::size_t category)
      : rows(message.row_of_pattern().data()) {
    const Table table = message.table(layout);
    first = table.messages.value + layout.offset_of(category, table.slab_stride);
  }

  const std::uint32_t* rows;
  const double* first;
};

/// Adds the category's products, each times `factor_of(pattern, state)`. `kStates` is their number,
/// or zero if only the layout knows it. None underflows, since a table has no small numbers.
template <std::size_t kStates, class Factor>
void add_products(const Meeting& meeting, std::size_t category, const Factor& factor_of,
                  double* __restrict sums) {
  const Layout layout = meeting.maker.kernels().layout;
  const std::size_t states = kStates > 0 ? kStates : layout.states;
  const Side outside(meeting.outside, layout, category);
  const Side inside(meeting.inside, layout, category);
  for (std::size_t pattern = 0; pattern < meeting.invariant.size(); ++pattern, sums += states) {
    const double* a = outside.first + outside.rows[pattern] * layout.row_size;
    const double* b = inside.first + inside.rows[pattern] * layout.row_size;
    for (std::size_t state = 0; state < states; ++state) {
      // Only four states share a slab with other categories.
      const std::size_t place = kStates == 4 ? layout.place_of(state) : state;
      sums[state] += a[place] * b[place] * factor_of(pattern, state);
    }
  }
}

template <std::size_t kStates>
void write_posteriors(const Meeting& meeting, std::span<const double> log_likelihoods,
                      double* __restrict sums, double* inverse_likelihoods) {
  const Layout& layout = meeting.maker.kernels().layout;
  const std::size_t states = kStates > 0 ? kStates : layout.states;
  const Scales& outside = meeting.outside.scales();
  const Scales& inside = meeting.inside.scales();
  const bool is_wide = !outside.wide.rows().empty() || !inside.wide.rows().empty();
  const bool is_scaled = is_wide || !outside.are_ones() || !inside.are_ones();
  const std::uint32_t* outer_rows = meeting.outside.row_of_pattern().data();
  const std::uint32_t* inner_rows = meeting.inside.row_of_pattern().data();

  // Times two to this power, a pattern's scaled terms add up to about one.
  std::vector<std::int32_t> ups(log_likelihoods.size());
  for (std::size_t pattern = 0; is_scaled && pattern < ups.size(); ++pattern) {
    const double log = log_likelihoods[pattern];
    ups[pattern] = static_cast<std::int32_t>(std::isfinite(log) ? -log * std::numbers::log2e : 0);
  }
  std::fill_n(sums, ups.size() * states, 0.0);
  for (std::size_t category = 0; category < layout.categories; ++category) {
    const auto shift_of = [category](const Scales& scales, std::uint32_t row) {
      return scales.are_ones() ? 0 : scales.shifts.of_row(row)[category];
    };
    const auto by_row = [&](std::size_t pattern, std::size_t /*state*/) {
      return power_of_two(ups[pattern] - shift_of(outside, outer_rows[pattern]) -
                          shift_of(inside, inner_rows[pattern]));
    };
    const auto by_state = [&](std::size_t pattern, std::size_t state) {
      return power_of_two(ups[pattern] + outside.exponent_of(outer_rows[pattern], category, state) +
                          inside.exponent_of(inner_rows[pattern], category, state));
    };
    if (is_wide) {
      add_products<kStates>(meeting, category, by_state, sums);
    } else if (is_scaled) {
      add_products<kStates>(meeting, category, by_row, sums);
    } else {
      add_products<kStates>(meeting, category, [](std::size_t, std::size_t) { return 1.0; }, sums);
    }
  }
  for (std::size_t pattern = 0; pattern < ups.size(); ++pattern, sums += states) {
    const double scale = meeting.invariant[pattern] > 0 ? power_of_two(ups[pattern]) : 0;
    const double inverse = 1 / std::reduce(sums, sums + states, meeting.invariant[pattern] * scale);
    for (std::size_t state = 0; state < states; ++state) sums[state] *= inverse;
    inverse_likelihoods[pattern] = inverse * scale;
  }
}

}  // namespace

void posteriors(const Meeting& meeting, std::span<const double> log_likelihoods, double* states,
                double* inverse_likelihoods) {
  const bool has_four = meeting.maker.kernels().layout.states == 4;
  (has_four ? write_posteriors<4> : write_posteriors<0>)(meeting, log_likelihoods, states,
                                                         inverse_likelihoods);
}

}  // namespace felsen::kernels
