#include "src/kernels/posteriors.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "src/support/exponents.h"

namespace felsen::kernels {
namespace {

/// One of the two messages, by pattern.
class Side {
 public:
  Side(const Message& message, const Layout& layout)
      : scales_(message.scales()),
        rows_(message.row_of_pattern().data()),
        row_size_(layout.row_size) {
    const Table table = message.table(layout);
    for (std::size_t category = 0; category < layout.categories; ++category) {
      firsts_.push_back(table.messages.value + layout.offset_of(category, table.slab_stride));
    }
  }

  const double* states_at(std::size_t pattern, std::size_t category) const {
    return firsts_[category] + rows_[pattern] * row_size_;
  }
  std::int32_t shift_of(std::size_t pattern, std::size_t category) const {
    return scales_.are_ones() ? 0 : scales_.shifts.of_row(rows_[pattern])[category];
  }
  std::int32_t exponent_of(std::size_t pattern, std::size_t category, std::size_t state) const {
    return scales_.exponent_of(rows_[pattern], category, state);
  }

 private:
  const Scales& scales_;
  const std::uint32_t* rows_;
  std::size_t row_size_;
  std::vector<const double*> firsts_;
};

/// `kStates` is their number, or zero if only the layout knows it. No product of two numbers
/// underflows, since a table has no small ones.
template <std::size_t kStates>
void write_posteriors(const Meeting& meeting, std::span<const double> log_likelihoods,
                      double* __restrict sums, double* inverse_likelihoods) {
  const Layout layout = meeting.maker.kernels().layout;
  const std::size_t states = kStates > 0 ? kStates : layout.states;
  const Side outside(meeting.outside, layout);
  const Side inside(meeting.inside, layout);
  const bool is_wide =
      !meeting.outside.scales().wide.rows().empty() || !meeting.inside.scales().wide.rows().empty();

  for (std::size_t pattern = 0; pattern < log_likelihoods.size(); ++pattern, sums += states) {
    // Times two to this power, the pattern's terms add up to about one.
    const double log = log_likelihoods[pattern];
    const auto up = static_cast<std::int32_t>(std::isfinite(log) ? -log * std::numbers::log2e : 0);
    std::fill_n(sums, states, 0.0);
    for (std::size_t category = 0; category < layout.categories; ++category) {
      const double* a = outside.states_at(pattern, category);
      const double* b = inside.states_at(pattern, category);
      const auto add_products = [&](const auto& factor_of) {
        for (std::size_t state = 0; state < states; ++state) {
          // Only four states share a slab with other categories.
          const std::size_t place = kStates == 4 ? layout.place_of(state) : state;
          sums[state] += a[place] * b[place] * factor_of(state);
        }
      };
      if (is_wide) {
        add_products([&](std::size_t state) {
          return power_of_two(up + outside.exponent_of(pattern, category, state) +
                              inside.exponent_of(pattern, category, state));
        });
      } else {
        const double factor = power_of_two(up - outside.shift_of(pattern, category) -
                                           inside.shift_of(pattern, category));
        add_products([factor](std::size_t /*state*/) { return factor; });
      }
    }
    const double scale = meeting.invariant[pattern] > 0 ? power_of_two(up) : 0;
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
