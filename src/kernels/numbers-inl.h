// Vectors of plain numbers and of dual numbers, behind one interface. A kernel that is written on
// it computes its own directional derivative too.
//
// Highway compiles a file named -inl.h once per instruction set, hence the unusual guard.
#if defined(FELSEN_KERNELS_NUMBERS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FELSEN_KERNELS_NUMBERS_INL_H
#undef FELSEN_KERNELS_NUMBERS_INL_H
#else
#define FELSEN_KERNELS_NUMBERS_INL_H
#endif

#include <hwy/highway.h>

#include <cstddef>

#include "src/kernels/scratch.h"

HWY_BEFORE_NAMESPACE();
namespace felsen::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// The tangent of a plain number is never read, so the compiler drops it.
template <class D, bool kHasTangent>
struct Number {
  using Tag = D;
  using Vector = hn::Vec<D>;
  static constexpr bool kIsDual = kHasTangent;
  static constexpr std::size_t kLanes = hn::MaxLanes(D());

  Vector value;
  Vector tangent;

  static HWY_INLINE Number constant(double x) { return {hn::Set(D(), x), hn::Zero(D())}; }
  static HWY_INLINE Number load(In p) {
    return {hn::LoadU(D(), p.value), kIsDual ? hn::LoadU(D(), p.tangent) : hn::Zero(D())};
  }
  static HWY_INLINE Number broadcast(In p) {
    return {hn::Set(D(), *p.value), kIsDual ? hn::Set(D(), *p.tangent) : hn::Zero(D())};
  }
  HWY_INLINE void store(Out p) const {
    hn::StoreU(value, D(), p.value);
    if constexpr (kIsDual) hn::StoreU(tangent, D(), p.tangent);
  }
  /// Adds the sum of the lanes to one number.
  HWY_INLINE void add_sum_to(Out p) const {
    *p.value += hn::GetLane(hn::SumOfLanes(D(), value));
    if constexpr (kIsDual) *p.tangent += hn::GetLane(hn::SumOfLanes(D(), tangent));
  }

  HWY_INLINE Number operator+(Number b) const {
    return {hn::Add(value, b.value), hn::Add(tangent, b.tangent)};
  }
  HWY_INLINE Number operator-(Number b) const {
    return {hn::Sub(value, b.value), hn::Sub(tangent, b.tangent)};
  }
  HWY_INLINE Number operator*(Number b) const {
    return {hn::Mul(value, b.value), hn::MulAdd(tangent, b.value, hn::Mul(value, b.tangent))};
  }
  HWY_INLINE Number operator/(Number b) const {
    const Vector quotient = hn::Div(value, b.value);
    return {quotient, hn::Div(hn::NegMulAdd(quotient, b.tangent, tangent), b.value)};
  }
  /// This plus `a * b`.
  HWY_INLINE Number plus_product(Number a, Number b) const {
    return {hn::MulAdd(a.value, b.value, value),
            hn::MulAdd(a.tangent, b.value, hn::MulAdd(a.value, b.tangent, tangent))};
  }
};

/// Without a call of `memset`, which would cost the caller all its vector registers.
template <class N>
HWY_INLINE void clear_inline(Out numbers, std::size_t begin, std::size_t end) {
  for (std::size_t i = begin; i < end; i += N::kLanes) {
    N::constant(0).store(numbers + i);
    asm("");
  }
}

template <bool kIsDual>
using Wide = Number<hn::ScalableTag<double>, kIsDual>;
template <bool kIsDual>
using Scalar = Number<hn::CappedTag<double, 1>, kIsDual>;

}  // namespace felsen::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
