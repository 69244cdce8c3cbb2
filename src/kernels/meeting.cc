#include "src/kernels/meeting.h"

#include <algorithm>
#include <numeric>

#include "src/kernels/root.h"

namespace felsen::kernels {
namespace {

/// Goes through a meeting's patterns, a block at a time.
class Blocks {
 public:
  Blocks(const Meeting& meeting, std::span<const double> root) : meeting_(meeting) {
    const std::size_t size = layout_.categories * layout_.states;
    const Out factors = scratch_.take(size);
    std::fill_n(factors.value, size, 1.0);
    std::ranges::copy(root, factors.value);
    write_root_matrices(layout_, factors, summing_);
  }

  /// Makes the next block the current one, and finishes its patterns. False at the end.
  bool advance(PatternArrays arrays) {
    first += count;
    count = std::min(kLargestBlock, patterns() - first);
    if (count == 0) return false;

    multiply(summing_, meeting_.inside.table(layout_), terms_);
    shifts_.clear();
    for (const Message* message : {&meeting_.outside, &meeting_.inside}) {
      if (message->shifts().empty()) continue;
      shifts_.start(count, layout_.categories);
      shifts_.inherit(message->shifts(), &message->row_of_pattern()[first]);
    }
    arrays.invariant = plain(meeting_.invariant.data());
    finish_patterns(layout_, terms_, shifts_, arrays, first, count);
    return true;
  }

  /// Arrays with which `advance` prepares for `add_shares`.
  PatternArrays for_shares(Out inverse_likelihoods) {
    products_ = take_table(kLargestBlock);
    terms_.adjoints = take_table(kLargestBlock).messages;
    const Out ones = take(patterns());
    std::fill_n(ones.value, patterns(), 1.0);
    return {{}, take(patterns()), ones, inverse_likelihoods};
  }

  /// Multiplies the outside by a table that has the inside's rows and scales. Adds the product over
  /// each pattern's likelihood to `shares`, for each state or summed over them.
  void add_shares(const Table& inside, bool by_state, double* shares) const {
    multiply(by_state ? plain(meeting_.maker.identities()) : In(summing_), inside, products_);
    const std::size_t width = by_state ? layout_.states : 1;
    for (std::size_t category = 0; category < layout_.categories; ++category) {
      std::size_t at = layout_.offset_of(category, terms_.slab_stride);
      for (std::size_t i = first; i < first + count; ++i, at += layout_.row_size) {
        for (std::size_t state = 0; state < width; ++state) {
          shares[i * width + state] +=
              terms_.adjoints.value[at] * products_.messages.value[at + state];
        }
      }
    }
  }

  /// The matrices times a table of the inside's rows, with the same scales.
  Table times(const double* matrices, const Table& table) const {
    const Table product = take_table(meeting_.inside.row_count());
    forward({.matrices = plain(matrices),
             .left = {table, meeting_.maker.each_row()},
             .right = {table, nullptr},
             .own = product,
             .row_count = meeting_.inside.row_count()});
    return product;
  }

  std::size_t patterns() const { return meeting_.invariant.size(); }
  Out take(std::size_t size) const { return scratch_.take(size); }
  double* take_zeros(std::size_t size) const { return scratch_.take_zeros(size).value; }

  std::size_t first = 0;
  std::size_t count = 0;

 private:
  Table take_table(std::size_t rows) const {
    const Out numbers = take(rows * layout_.row_size * layout_.slabs());
    return {numbers, numbers, rows * layout_.row_size};
  }

  void forward(const Step& step) const {
    meeting_.maker.kernels().forward(layout_, step, workspace_);
  }

  /// Both factors are far from underflow, and nothing builds on the product, so it is not rescaled.
  void multiply(In matrices, const Table& inside, const Table& product) const {
    forward({.matrices = matrices,
             .left = {meeting_.outside.table(layout_), &meeting_.outside.row_of_pattern()[first]},
             .right = {inside, &meeting_.inside.row_of_pattern()[first]},
             .own = product,
             .row_count = count});
  }

  const Meeting& meeting_;
  const Layout& layout_ = meeting_.maker.kernels().layout;
  const Scratch scratch_{false};
  const Out workspace_ = scratch_.take(meeting_.maker.kernels().workspace_size);
  const Out summing_ = scratch_.take(layout_.categories * layout_.states * layout_.states);
  Table terms_ = take_table(kLargestBlock);
  Table products_{};
  Shifts shifts_;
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
  const Table once = blocks.times(rates, meeting.inside.table(meeting.maker.kernels().layout));
  const Table twice = blocks.times(rates, once);
  const PatternArrays arrays = blocks.for_shares(blocks.take(blocks.patterns()));
  double* first = blocks.take_zeros(blocks.patterns());
  double* second = blocks.take_zeros(blocks.patterns());
  while (blocks.advance(arrays)) {
    blocks.add_shares(once, false, first);
    blocks.add_shares(twice, false, second);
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
  while (blocks.advance(arrays)) blocks.add_shares(meeting.inside.table(layout), true, states);
}

}  // namespace felsen::kernels
