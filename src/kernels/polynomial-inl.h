// Polynomials whose coefficients are matrices, evaluated at many points.
#if defined(FELSEN_KERNELS_POLYNOMIAL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FELSEN_KERNELS_POLYNOMIAL_INL_H
#undef FELSEN_KERNELS_POLYNOMIAL_INL_H
#else
#define FELSEN_KERNELS_POLYNOMIAL_INL_H
#endif

#include <algorithm>
#include <array>
#include <cstdint>

#include "src/kernels/numbers-inl.h"

HWY_BEFORE_NAMESPACE();
namespace felsen::kernels::HWY_NAMESPACE {

/// Point `n` stands for `scale[n]` times the sum of `coefficient[k] * x[n]^k`, up to `degree[n]`.
struct Points {
  In x;
  In scale;
  const std::int32_t* degree;
  std::size_t count;
  /// Which matrix is each one's. Null if they are in turn.
  const std::size_t* places;
};

/// Matrices of `size` numbers. Coefficients are `stride` apart,
/// which is a whole number of vectors. A strip of the coefficients stays in the first-level cache
/// while it serves all the points.
template <class N>
struct Polynomial {
  Out coefficients;
  std::size_t size;
  std::size_t stride;

  void evaluate(const Points& points, Out matrices) const {
    over_strips<Job::kEvaluate>(points, {}, matrices, 0, size);
  }
  /// Adds to each of `sums` the inner product of that point's value with its matrix.
  void add_inner_products(const Points& points, In matrices, Out sums) const {
    over_strips<Job::kInnerProducts>(points, matrices, sums, 0, size);
  }
  /// The transpose of `evaluate`: adds to the coefficients, in one of so many parts of their
  /// numbers.
  void add_transposed(const Points& points, In matrices, std::size_t part = 0,
                      std::size_t parts = 1) const {
    const auto start_of = [&](std::size_t i) {
      return std::min(round_up(size * i / parts, (size > 16 ? 8 : 1) * N::kLanes), size);
    };
    over_strips<Job::kTransposed>(points, matrices, {}, start_of(part), start_of(part + 1));
  }

 private:
  enum class Job : std::uint8_t { kEvaluate, kInnerProducts, kTransposed };

  template <Job kJob, std::size_t kVectors = N::kIsDual ? 4 : 8>
  void over_strips(const Points& points, In in, Out out, std::size_t at, std::size_t end) const {
    for (; at + kVectors * N::kLanes <= end; at += kVectors * N::kLanes) {
      strip<kJob, kVectors, false>(points, in, out, at);
    }
    if constexpr (kVectors > 1) {
      over_strips<kJob, kVectors / 2>(points, in, out, at, end);
    } else if (at < end) {
      strip<kJob, 1, true>(points, in, out, at);
    }
  }

  template <bool kIsPartial>
  static HWY_INLINE N load(In from, std::size_t available) {
    if constexpr (!kIsPartial) return N::load(from);
    std::array<double, 2 * N::kLanes> lanes{};
    const Out whole{lanes.data(), lanes.data() + (N::kIsDual ? N::kLanes : 0)};
    copy(from, available, whole);
    return N::load(whole);
  }

  template <bool kIsPartial>
  static HWY_INLINE void store(N x, Out to, std::size_t available) {
    if constexpr (!kIsPartial) return x.store(to);
    std::array<double, 2 * N::kLanes> lanes{};
    const Out whole{lanes.data(), lanes.data() + N::kLanes};
    x.store(whole);
    copy(whole, available, to);
  }

  template <std::size_t kVectors>
  static HWY_INLINE std::array<N, kVectors> horner(In first, std::size_t stride, N x,
                                                   std::size_t k) {
    std::array<N, kVectors> sums;
#pragma GCC unroll 8
    for (std::size_t v = 0; v < kVectors; ++v) {
      sums[v] = N::load(first + (k * stride + v * N::kLanes));
    }
    while (k-- > 0) {
#pragma GCC unroll 8
      for (std::size_t v = 0; v < kVectors; ++v) {
        sums[v] = N::load(first + (k * stride + v * N::kLanes)).plus_product(sums[v], x);
      }
    }
    return sums;
  }

  template <std::size_t kVectors>
  static HWY_INLINE void spread(const std::array<N, kVectors>& given, N x, N weight,
                                std::size_t degree, Out first, std::size_t stride) {
    for (std::size_t k = 0; k <= degree; ++k, first = first + stride, weight = weight * x) {
#pragma GCC unroll 8
      for (std::size_t v = 0; v < kVectors; ++v) {
        const Out sum = first + v * N::kLanes;
        N::load(sum).plus_product(given[v], weight).store(sum);
      }
    }
  }

  template <Job kJob, std::size_t kVectors, bool kIsPartial>
  HWY_NOINLINE void strip(const Points points, In in, Out out, std::size_t at) const {
    const auto [all, numbers, step] = *this;
    const Out first = all + at;
    for (std::size_t n = 0; n < points.count; ++n) {
      const N x = N::broadcast(points.x + n);
      const N scale = N::broadcast(points.scale + n);
      const std::size_t own = (points.places ? points.places[n] : n) * numbers + at;
      std::array<N, kVectors> v;
      if constexpr (kJob != Job::kTransposed) {
        v = horner<kVectors>(first, step, x, points.degree[n]);
      }
      N sum = N::constant(0);
#pragma GCC unroll 8
      for (std::size_t i = 0; i < kVectors; ++i) {
        if constexpr (kJob == Job::kEvaluate) {
          store<kIsPartial>(v[i] * scale, out + (own + i * N::kLanes), numbers - at);
        } else if constexpr (kJob == Job::kInnerProducts) {
          sum = sum.plus_product(v[i], load<kIsPartial>(in + (own + i * N::kLanes), numbers - at));
        } else {
          v[i] = load<kIsPartial>(in + (own + i * N::kLanes), numbers - at);
        }
      }
      if constexpr (kJob == Job::kInnerProducts) (sum * scale).add_sum_to(out + n);
      if constexpr (kJob == Job::kTransposed) spread(v, x, scale, points.degree[n], first, step);
    }
  }
};

}  // namespace felsen::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
