// The four states of a slab's categories, in one vector or in two.
//
// Both kinds have the arithmetic of `Number`, and the few moves between states that a product with
// a matrix takes.
#if defined(FELSEN_KERNELS_QUAD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FELSEN_KERNELS_QUAD_INL_H
#undef FELSEN_KERNELS_QUAD_INL_H
#else
#define FELSEN_KERNELS_QUAD_INL_H
#endif

#include <array>

#include "src/kernels/numbers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace felsen::kernels::HWY_NAMESPACE {

#if HWY_MAX_BYTES >= 16

template <class N>
HWY_INLINE N swapped_neighbours(N x) {
  const typename N::Tag d;
  return {hn::Reverse2(d, x.value), hn::Reverse2(d, x.tangent)};
}

template <class N>
HWY_INLINE N odd_and_even_lanes(N odd, N even) {
  return {hn::OddEven(odd.value, even.value), hn::OddEven(odd.tangent, even.tangent)};
}

/// One vector has states 0 and 1 of each category, and the other states 2 and 3. So the halves
/// change places for nothing.
template <class N>
struct TwoVectors {
  using Tag = typename N::Tag;
  static constexpr bool kIsDual = N::kIsDual;
  static constexpr std::size_t kLanes = 2 * N::kLanes;

  N low;
  N high;

  static HWY_INLINE TwoVectors constant(double x) { return {N::constant(x), N::constant(x)}; }
  static HWY_INLINE TwoVectors load(In p) { return {N::load(p), N::load(p + N::kLanes)}; }
  HWY_INLINE void store(Out p) const {
    low.store(p);
    high.store(p + N::kLanes);
  }
  HWY_INLINE TwoVectors operator*(TwoVectors b) const { return {low * b.low, high * b.high}; }
  HWY_INLINE TwoVectors plus_product(TwoVectors a, TwoVectors b) const {
    return {low.plus_product(a.low, b.low), high.plus_product(a.high, b.high)};
  }
  HWY_INLINE hn::Vec<Tag> smaller() const { return hn::Min(low.value, high.value); }

  /// Entry `k` has, for state `j`, this one's state `j ^ k`.
  HWY_INLINE std::array<TwoVectors, 4> shuffles() const {
    const N a = swapped_neighbours(low);
    const N b = swapped_neighbours(high);
    return {{{low, high}, {a, b}, {high, low}, {b, a}}};
  }
  /// These two take states 1 and 3, or states 2 and 3, from `other`.
  HWY_INLINE TwoVectors with_odd(TwoVectors other) const {
    return {odd_and_even_lanes(other.low, low), odd_and_even_lanes(other.high, high)};
  }
  HWY_INLINE TwoVectors with_high(TwoVectors other) const { return {low, other.high}; }

  /// The same row of each category's matrix.
  static HWY_INLINE TwoVectors load_rows(In first) { return {pairs(first), pairs(first + 2)}; }
  HWY_INLINE void store_rows(Out first) const {
    store_pairs(Tag(), low.value, first.value);
    store_pairs(Tag(), high.value, first.value + 2);
    if constexpr (!N::kIsDual) return;
    store_pairs(Tag(), low.tangent, first.tangent);
    store_pairs(Tag(), high.tangent, first.tangent + 2);
  }

 private:
  static HWY_INLINE N pairs(In first) {
    return {load_pairs(Tag(), first.value),
            N::kIsDual ? load_pairs(Tag(), first.tangent) : hn::Zero(Tag())};
  }

  /// Two numbers of each matrix.
  template <class D>
  static HWY_INLINE hn::Vec<D> load_pairs(D d, const double* first) {
    if constexpr (hn::MaxLanes(D()) == 2) {
      return hn::LoadU(d, first);
    } else {
      const hn::Half<D> half;
      return hn::Combine(d, load_pairs(half, first + 4 * hn::MaxLanes(d)), load_pairs(half, first));
    }
  }

  template <class D>
  static HWY_INLINE void store_pairs(D d, hn::Vec<D> x, double* first) {
    if constexpr (hn::MaxLanes(D()) == 2) {
      hn::StoreU(x, d, first);
    } else {
      const hn::Half<D> half;
      store_pairs(half, hn::LowerHalf(half, x), first);
      store_pairs(half, hn::UpperHalf(half, x), first + 4 * hn::MaxLanes(d));
    }
  }
};

#endif
#if HWY_MAX_BYTES >= 32

/// One category in 256 bits.
template <bool kIsDual>
struct OneVector : Number<hn::Full256<double>, kIsDual> {
  using Tag = hn::Full256<double>;
  using N = Number<Tag, kIsDual>;

  static HWY_INLINE OneVector load(In p) { return {N::load(p)}; }
  HWY_INLINE OneVector operator*(OneVector b) const { return {N::operator*(b)}; }
  HWY_INLINE OneVector plus_product(OneVector a, OneVector b) const {
    return {N::plus_product(a, b)};
  }
  HWY_INLINE hn::Vec<Tag> smaller() const { return this->value; }

  HWY_INLINE std::array<OneVector, 4> shuffles() const {
    const N turned{hn::SwapAdjacentBlocks(this->value), hn::SwapAdjacentBlocks(this->tangent)};
    return {{*this, {swapped_neighbours<N>(*this)}, {turned}, {swapped_neighbours(turned)}}};
  }
  HWY_INLINE OneVector with_odd(OneVector other) const {
    return {odd_and_even_lanes<N>(other, *this)};
  }
  HWY_INLINE OneVector with_high(OneVector other) const {
    return {{hn::OddEvenBlocks(other.value, this->value),
             hn::OddEvenBlocks(other.tangent, this->tangent)}};
  }

  static HWY_INLINE OneVector load_rows(In first) { return load(first); }
  HWY_INLINE void store_rows(Out first) const { this->store(first); }
};

#endif

}  // namespace felsen::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
