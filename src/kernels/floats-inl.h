// Two vectors of floats as one number, so that each broadcast serves two multiply-adds.
#if defined(FELSEN_KERNELS_FLOATS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FELSEN_KERNELS_FLOATS_INL_H
#undef FELSEN_KERNELS_FLOATS_INL_H
#else
#define FELSEN_KERNELS_FLOATS_INL_H
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace felsen::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

struct Floats {
  using D = hn::ScalableTag<float>;
  using Bits = hn::RebindToSigned<D>;
  using Vector = hn::Vec<D>;
  static constexpr std::size_t kLanes = 2 * hn::MaxLanes(D());

  Vector low;
  Vector high;

  static HWY_INLINE Floats of(float x) { return {hn::Set(D(), x), hn::Set(D(), x)}; }
  static HWY_INLINE Floats load(const float* p) {
    return {hn::LoadU(D(), p), hn::LoadU(D(), p + kLanes / 2)};
  }
  HWY_INLINE void store(float* p) const {
    hn::StoreU(low, D(), p);
    hn::StoreU(high, D(), p + kLanes / 2);
  }

  HWY_INLINE Floats operator+(Floats b) const { return {low + b.low, high + b.high}; }
  HWY_INLINE Floats operator-(Floats b) const { return {low - b.low, high - b.high}; }
  HWY_INLINE Floats operator*(Floats b) const { return {low * b.low, high * b.high}; }
  HWY_INLINE Floats operator/(Floats b) const { return {low / b.low, high / b.high}; }
  HWY_INLINE Floats plus_product(Floats a, Floats b) const {
    return {hn::MulAdd(a.low, b.low, low), hn::MulAdd(a.high, b.high, high)};
  }
  HWY_INLINE Floats larger(Floats b) const { return {hn::Max(low, b.low), hn::Max(high, b.high)}; }
  HWY_INLINE Floats if_zero(Floats yes, Floats no) const {
    return {hn::IfThenElse(low == hn::Zero(D()), yes.low, no.low),
            hn::IfThenElse(high == hn::Zero(D()), yes.high, no.high)};
  }
  HWY_INLINE float sum() const { return hn::GetLane(hn::SumOfLanes(D(), low + high)); }

  /// These three are for positive numbers in the normal range.
  HWY_INLINE Floats log() const { return {hn::Log(D(), low), hn::Log(D(), high)}; }
  HWY_INLINE Floats exponent() const { return {exponent_of(low), exponent_of(high)}; }
  /// Two to the power of minus the exponent.
  HWY_INLINE Floats inverse_power_of_two() const { return {inverted(low), inverted(high)}; }

  /// Of whole numbers. It is zero below 2^-70, whose products would be slow subnormals.
  HWY_INLINE Floats power_of_two() const { return {raised(low), raised(high)}; }

 private:
  static constexpr int kMantissa = 23;
  static constexpr std::int32_t kBias = 127;

  static HWY_INLINE Vector exponent_of(Vector x) {
    return hn::ConvertTo(
        D(), hn::ShiftRight<kMantissa>(hn::BitCast(Bits(), x)) - hn::Set(Bits(), kBias));
  }
  static HWY_INLINE Vector inverted(Vector x) {
    const auto biased = hn::And(hn::BitCast(Bits(), x), hn::Set(Bits(), 0xFF << kMantissa));
    return hn::BitCast(D(), hn::Set(Bits(), 2 * kBias << kMantissa) - biased);
  }
  static HWY_INLINE Vector raised(Vector x) {
    const auto whole = hn::ConvertTo(Bits(), hn::Min(x, hn::Set(D(), kBias)));
    const auto bits =
        hn::ShiftLeft<kMantissa>(hn::Max(whole + hn::Set(Bits(), kBias), hn::Zero(Bits())));
    return hn::IfThenZeroElse(x < hn::Set(D(), -70), hn::BitCast(D(), bits));
  }
};

}  // namespace felsen::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
