#include "src/kernels/meeting.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "src/kernels/root.h"

namespace felsen::kernels {
namespace {

/// A table that is not kept.
struct Scaled {
  Table table;
  Scales scales;
};

/// Goes through a meeting's patterns, a block at a time.
class Blocks {
 public:
  Blocks(const Meeting& meeting, std::span<const double> root) : meeting_(meeting) {
    const std::size_t size = layout_.categories * layout_.states;
    const Out factors = take(size);
    std::fill_n(factors.value, size, 1.0);
    std::ranges::copy(root, factors.value);
    write_root_matrices(layout_, factors, summing_);
  }

  /// Makes the next block the current one, and finishes its patterns. False at the end.
  bool advance(PatternArrays arrays) {
    first_ += count_;
    count_ = std::min(kLargestBlock, patterns() - first_);
    if (count_ == 0) return false;

    multiply(summing_, meeting_.inside.table(layout_), meeting_.inside.scales(), terms_, false);
    arrays.invariant = plain(meeting_.invariant.data());
    finish_patterns(layout_, terms_.table, terms_.scales.shifts, arrays, first_, count_);
    return true;
  }

  /// Arrays with which `advance` prepares for `add_shares`.
  PatternArrays for_shares(Out inverse_likelihoods) {
    products_.table = take_table(kLargestBlock);
    terms_.table.adjoints = take_table(kLargestBlock).messages;
    const Out ones = take(patterns());
    std::fill_n(ones.value, patterns(), 1.0);
    return {{}, take(patterns()), ones, inverse_likelihoods};
  }

  /// Multiplies the outside by a table that has the inside's rows. Adds the product over each
  /// pattern's likelihood to `shares`, for each state or summed over them.
  void add_shares(const Table& inside, const Scales& scales, bool by_state, double* shares) {
    multiply(by_state ? plain(meeting_.maker.identities()) : In(summing_), inside, scales,
             products_, true);
    const Layout layout = layout_;
    const std::size_t width = by_state ? layout.states : 1;
    const bool is_scaled = !terms_.scales.shifts.empty() || !products_.scales.shifts.empty();
    for (std::size_t category = 0; category < layout.categories; ++category) {
      const std::size_t at = layout.offset_of(category, terms_.table.slab_stride);
      const double* factors = terms_.table.adjoints.value + at;
      for (std::size_t state = 0; state < width; ++state) {
        const double* products = products_.table.messages.value + at + layout.place_of(state);
        double* sums = shares + first_ * width + state;
        if (!is_scaled) {
          for (std::size_t row = 0, count = count_; row < count; ++row) {
            sums[row * width] += factors[row * layout.row_size] * products[row * layout.row_size];
          }
          continue;
        }
        for (std::size_t row = 0; row < count_; ++row) {
          sums[row * width] +=
              std::ldexp(factors[row * layout.row_size] * products[row * layout.row_size],
                         products_.scales.exponent_of(row, category, state) -
                             terms_.scales.exponent_of(row, category, 0));
        }
      }
    }
  }

  /// Matrices of either sign, times a table that has the inside's rows.
  Scaled times(const double* matrices, const Table& table, const Scales& scales) const {
    Scaled product{take_table(meeting_.inside.row_count())};
    run_step(meeting_.maker.kernels(),
             {.matrices = plain(matrices),
              .left = {table, meeting_.maker.each_row()},
              .right = {table, nullptr},
              .own = product.table,
              .row_count = meeting_.inside.row_count()},
             scales, scales, product.scales, true);
    return product;
  }

  std::size_t patterns() const { return meeting_.invariant.size(); }
  Out take(std::size_t size) const { return scratch_.take(size); }
  double* take_zeros(std::size_t size) const { return scratch_.take_zeros(size).value; }

 private:
  Table take_table(std::size_t rows) const {
    const Out numbers = take(rows * layout_.row_size * layout_.slabs());
    return {numbers, numbers, rows * layout_.row_size};
  }

  void multiply(In matrices, const Table& inside, const Scales& scales, Scaled& product,
                bool has_signs) const {
    run_step(meeting_.maker.kernels(),
             {.matrices = matrices,
              .left = {meeting_.outside.table(layout_), &meeting_.outside.row_of_pattern()[first_]},
              .right = {inside, &meeting_.inside.row_of_pattern()[first_]},
              .own = product.table,
              .row_count = count_},
             meeting_.outside.scales(), scales, product.scales, has_signs);
  }

  const Meeting& meeting_;
  const Layout& layout_ = meeting_.maker.kernels().layout;
  const Scratch scratch_{false};
  const Out summing_ = take(layout_.categories * layout_.states * layout_.states);
  Scaled terms_{take_table(kLargestBlock)};
  Scaled products_{};
  std::size_t first_ = 0;
  std::size_t count_ = 0;
};

}  // namespace

double log_likelihood(const Meeting& meeting, std::span<const double> weights,
                      std::span<const double> root) {
  Blocks blocks(meeting, root);
  const Out each = blocks.take(blocks.patterns());
  while (blocks.advance({.log_likelihoods = each})) {
  }
  return std::transform_reduce(weights.begin(), weights.end(), each.value, 0.0);
}

// The derivative of exp(Q t) is Q exp(Q t), so that of the inside is Q times itself.
Slopes slopes(const Meeting& meeting, std::span<const double> weights, const double* rates) {
  Blocks blocks(meeting, {});
  const Scaled once = blocks.times(rates, meeting.inside.table(meeting.maker.kernels().layout),
                                   meeting.inside.scales());
  const Scaled twice = blocks.times(rates, once.table, once.scales);
  const PatternArrays arrays = blocks.for_shares(blocks.take(blocks.patterns()));
  double* first = blocks.take_zeros(blocks.patterns());
  double* second = blocks.take_zeros(blocks.patterns());
  while (blocks.advance(arrays)) {
    blocks.add_shares(once.table, once.scales, false, first);
    blocks.add_shares(twice.table, twice.scales, false, second);
  }

  Slopes sums;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    sums.value += weights[i] * arrays.log_likelihoods.value[i];
    sums.first += weights[i] * first[i];
    sums.second += weights[i] * (second[i] - first[i] * first[i]);
  }
  return sums;
}

void posteriors(const Meeting& meeting, double* states, double* inverse_likelihoods) {
  const Layout& layout = meeting.maker.kernels().layout;
  Blocks blocks(meeting, {});
  std::fill_n(states, blocks.patterns() * layout.states, 0.0);
  const PatternArrays arrays = blocks.for_shares(plain(inverse_likelihoods));
  while (blocks.advance(arrays))
    blocks.add_shares(meeting.inside.table(layout), meeting.inside.scales(), true, states);
}

}  // namespace felsen::kernels
