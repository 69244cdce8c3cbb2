#include "src/kernels/root.h"

#include <algorithm>
#include <limits>
#include <numbers>

#include "src/kernels/targets.h"
#include "src/support/exponents.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "src/kernels/root.cc"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include "src/kernels/numbers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace felsen::kernels::HWY_NAMESPACE {
namespace {

/// A term with a smaller factor is dropped, since its adjoints would be slow subnormals.
constexpr std::int32_t kNegligibleExponent = -700;

/// The terms of a block, as `[term][pattern]`: one for each category, then the invariant one.
template <bool kIsDual>
class Terms {
 public:
  Terms(const Layout& layout, const Table& root, In invariant, std::size_t count)
      : layout_(layout), root_(root), count_(count), padded_(round_up(count, N::kLanes)) {
    for (std::size_t category = 0; category < layout.categories; ++category) {
      const In from = root.messages + layout.offset_of(category, root.slab_stride);
      const Out to = terms_ + category * padded_;
      for (std::size_t i = 0; i < count; ++i) One::load(from + i * layout.row_size).store(to + i);
    }
    copy(invariant, count, terms_ + layout.categories * padded_);
    for (std::size_t term = 0; term <= layout.categories; ++term) {
      for (std::size_t i = count; i < padded_; ++i) {
        One::constant(1).store(terms_ + (term * padded_ + i));
      }
    }
  }

  /// Brings the terms of each rescaled pattern to the scale of its largest.
  void undo(const Shifts& shifts) {
    const std::size_t categories = layout_.categories;
    factors_ = scratch_.take((categories + 1) * padded_);
    std::fill_n(factors_.value, (categories + 1) * padded_, 1.0);
    for (std::size_t i = 0; i < count_; ++i) {
      const std::int32_t* own = shifts.of_row(i);
      if (*std::max_element(own, own + categories) == 0) continue;
      std::int32_t top = std::numeric_limits<std::int32_t>::min() / 2;
      for (std::size_t term = 0; term <= categories; ++term) {
        const double x = terms_.value[term * padded_ + i];
        if (x > 0) top = std::max(top, binary_exponent(x) - (term < categories ? own[term] : 0));
      }
      for (std::size_t term = 0; term <= categories; ++term) {
        const double x = terms_.value[term * padded_ + i];
        std::int32_t exponent = -(term < categories ? own[term] : 0) - top;
        if (!(x > 0)) exponent = std::min(exponent, kLargestZeroTermExponent);
        factors_.value[term * padded_ + i] =
            exponent < kNegligibleExponent ? 0 : power_of_two(exponent);
      }
      exponents_.value[i] = top;
    }
  }

  void write_logarithms(Out log_likelihoods) {
    const Out logs = scratch_.take(padded_);
    for (std::size_t i = 0; i < padded_; i += N::kLanes) {
      N sum = N::constant(0);
      for (std::size_t term = 0; term <= layout_.categories; ++term) {
        sum = sum.plus_product(N::load(terms_ + (term * padded_ + i)), factor(term, i));
      }
      sum.store(sums_ + i);
      // Highway's logarithm is only for positive numbers.
      auto log = hn::IfThenElse(
          hn::Gt(sum.value, hn::Zero(D())), hn::Log(D(), sum.value),
          hn::IfThenElse(hn::Eq(sum.value, hn::Zero(D())), hn::Neg(hn::Inf(D())), hn::NaN(D())));
      log = hn::MulAdd(hn::LoadU(D(), exponents_.value + i), hn::Set(D(), std::numbers::ln2), log);
      N{log, hn::Div(sum.tangent, sum.value)}.store(logs + i);
    }
    copy(logs, count_, log_likelihoods);
  }

  void write_adjoints(In weights, Out invariant_adjoints) {
    const Out shares = scratch_.take_zeros(padded_);
    copy(weights, count_, shares);
    for (std::size_t i = 0; i < padded_; i += N::kLanes) {
      const N share = N::load(shares + i) / N::load(sums_ + i);
      for (std::size_t term = 0; term <= layout_.categories; ++term) {
        (share * factor(term, i)).store(terms_ + (term * padded_ + i));
      }
    }
    clear(root_.adjoints, layout_.slabs() * root_.slab_stride);
    for (std::size_t category = 0; category < layout_.categories; ++category) {
      const In from = terms_ + category * padded_;
      const Out to = root_.adjoints + layout_.offset_of(category, root_.slab_stride);
      for (std::size_t i = 0; i < count_; ++i) One::load(from + i).store(to + i * layout_.row_size);
    }
    copy(terms_ + layout_.categories * padded_, count_, invariant_adjoints);
  }

 private:
  using N = Wide<kIsDual>;
  using One = Scalar<kIsDual>;
  using D = typename N::Tag;

  HWY_INLINE N factor(std::size_t term, std::size_t i) const {
    if (!factors_) return N::constant(1);
    return {hn::LoadU(D(), factors_.value + term * padded_ + i), hn::Zero(D())};
  }

  const Layout layout_;
  const Table root_;
  const std::size_t count_;
  const std::size_t padded_;
  const Scratch scratch_{kIsDual};
  const Out terms_ = scratch_.take((layout_.categories + 1) * padded_);
  /// Null if they are all one.
  Out factors_;
  const Out exponents_ = scratch_.take_zeros(padded_);
  const Out sums_ = scratch_.take(padded_);
};

template <bool kIsDual>
void finish(const Layout& layout, const Table& root, const Shifts& shifts,
            const PatternArrays& patterns, std::size_t first, std::size_t count) {
  Terms<kIsDual> terms(layout, root, patterns.invariant + first, count);
  if (!shifts.empty()) terms.undo(shifts);
  terms.write_logarithms(patterns.log_likelihoods + first);
  if (patterns.weights) {
    terms.write_adjoints(patterns.weights + first, patterns.invariant_adjoints + first);
  }
}

void finish_block(const Layout& layout, const Table& root, const Shifts& shifts,
                  const PatternArrays& patterns, std::size_t first, std::size_t count) {
  (root.messages.has_tangent() ? finish<true> : finish<false>)(layout, root, shifts, patterns,
                                                               first, count);
}

}  // namespace
}  // namespace felsen::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace felsen::kernels {

HWY_EXPORT(finish_block);

void finish_patterns(const Layout& layout, const Table& root, const Shifts& shifts,
                     const PatternArrays& patterns, std::size_t first, std::size_t count) {
  HWY_DYNAMIC_DISPATCH(finish_block)(layout, root, shifts, patterns, first, count);
}

}  // namespace felsen::kernels
#endif
