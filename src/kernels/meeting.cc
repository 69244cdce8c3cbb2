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

    multiply(meeting_.inside.table(layout_), meeting_.inside.scales(), terms_, false);
    arrays.invariant = plain(meeting_.invariant.data());
    finish_patterns(layout_, terms_.table, terms_.scales.shifts, arrays, first_, count_);
    return true;
  }

  /// Arrays with which `advance` prepares for `add_shares`.
  PatternArrays for_shares() {
    products_.table = take_table(kLargestBlock);
    terms_.table.adjoints = take_table(kLargestBlock).messages;
    const Out ones = take(patterns());
    std::fill_n(ones.value, patterns(), 1.0);
    return {{}, take(patterns()), ones, take(patterns())};
  }

  /// Multiplies the outside by a table that has the inside's rows, and adds the product over each
  /// pattern's likelihood to `shares`.
  void add_shares(const Scaled& inside, double* shares) {
    multiply(inside.table, inside.scales, products_, true);
    const std::size_t stride = layout_.row_size;
    const bool is_scaled = !terms_.scales.are_ones() || !products_.scales.are_ones();
    double* sums = shares + first_;
    for (std::size_t category = 0; category < layout_.categories; ++category) {
      const std::size_t at = layout_.offset_of(category, terms_.table.slab_stride);
      const double* factors = terms_.table.adjoints.value + at;
      const double* products = products_.table.messages.value + at;
      for (std::size_t row = 0, count = count_; row < count; ++row) {
        const double share = factors[row * stride] * products[row * stride];
        sums[row] += is_scaled ? std::ldexp(share, products_.scales.exponent_of(row, category, 0) -
                                                       terms_.scales.exponent_of(row, category, 0))
                               : share;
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

  void multiply(const Table& inside, const Scales& scales, Scaled& product, bool has_signs) const {
    run_step(meeting_.maker.kernels(),
             {.matrices = summing_,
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

void pattern_log_likelihoods(const Meeting& meeting, std::span<const double> root, double* each) {
  Blocks blocks(meeting, root);
  while (blocks.advance({.log_likelihoods = plain(each)})) {
  }
}

double log_likelihood(const Meeting& meeting, std::span<const double> weights,
                      std::span<const double> root) {
  const Scratch scratch(false);
  double* each = scratch.take(weights.size()).value;
  pattern_log_likelihoods(meeting, root, each);
  return std::transform_reduce(weights.begin(), weights.end(), each, 0.0);
}

// The derivative of exp(Q t) is Q exp(Q t), so that of the inside is Q times itself.
Slopes slopes(const Meeting& meeting, std::span<const double> weights, const double* rates) {
  Blocks blocks(meeting, {});
  const Scaled once = blocks.times(rates, meeting.inside.table(meeting.maker.kernels().layout),
                                   meeting.inside.scales());
  const Scaled twice = blocks.times(rates, once.table, once.scales);
  const PatternArrays arrays = blocks.for_shares();
  double* first = blocks.take_zeros(blocks.patterns());
  double* second = blocks.take_zeros(blocks.patterns());
  while (blocks.advance(arrays)) {
    blocks.add_shares(once, first);
    blocks.add_shares(twice, second);
  }

  Slopes sums;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    sums.value += weights[i] * arrays.log_likelihoods.value[i];
    sums.first += weights[i] * first[i];
    sums.second += weights[i] * (second[i] - first[i] * first[i]);
  }
  return sums;
}

}  // namespace felsen::kernels
