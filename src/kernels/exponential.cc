#include "src/kernels/exponential.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "src/kernels/targets.h"
#include "src/support/exponents.h"
#include "src/support/threads.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "src/kernels/exponential.cc"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include "src/kernels/polynomial-inl.h"
#include "src/kernels/sparse-inl.h"
#include "src/kernels/square-inl.h"

HWY_BEFORE_NAMESPACE();
namespace felsen::kernels::HWY_NAMESPACE {
namespace {

constexpr double kLargestArgument = 4;
constexpr int kLargestExponent = 1;
constexpr int kExponents = 40;

/// Entry `i` is for arguments with the exponent `kLargestExponent - i`: how many terms must follow
/// an entry's first for the rest to be lost in rounding. Two always do, for second derivatives.
constexpr std::array<std::int32_t, kExponents> kFollowingTerms = [] {
  std::array<std::int32_t, kExponents> counts{};
  double x = kLargestArgument;
  for (std::int32_t& count : counts) {
    for (double term = x; term > 0x1p-54; term *= x / (count + 1)) ++count;
    count = std::max(count, 2);
    x /= 2;
  }
  return counts;
}();

template <bool kIsDual>
class Uniformization {
 public:
  explicit Uniformization(const ExponentialArrays& arrays)
      : arrays_(arrays), squares_{arrays.states}, degrees_(arrays.count) {
    start_powers();
    reduce_lengths();
    // The derivative in the length takes one more power.
    while (std::ssize(powers_) <= top_degree_ + 1) next_power();
    double factor = 1;
    series_ = new_series();
    for (std::size_t k = 0; k < powers_.size(); factor /= static_cast<double>(++k)) {
      squares_.scaled_copy(powers_[k], squares_.width, factor, term(series_, k), states_);
      clear(term(series_, k) + size_, series_.stride - size_);
    }
  }

  void forward() const {
    in_parts(0, arrays_.count, [&](const Part& part) {
      series_.evaluate(points(part.first, part.count), arrays_.matrices + start_of(part.first));
    });
    Out matrix = scratch_.take(squares_.area);
    Out squared = scratch_.take(squares_.area);
    for (const auto [n, halvings] : long_branches_) {
      pad_rows(arrays_.matrices + place_of(n) * size_, states_, squares_.width, matrix);
      for (int i = 0; i < halvings; ++i, std::swap(matrix, squared)) {
        squares_.square(matrix, squared);
      }
      squares_.scaled_copy(matrix, squares_.width, 1, arrays_.matrices + place_of(n) * size_,
                           states_);
    }
  }

  void backward() {
    if (arrays_.length_adjoints) differentiate_series();
    if (arrays_.rate_adjoints) {
      series_adjoint_ = new_series();
      clear(series_adjoint_.coefficients, powers_.size() * series_adjoint_.stride);
    }
    std::size_t first = 0;
    for (const auto [n, halvings] : long_branches_) {
      pull_back(first, n - first);
      pull_back_long_branch(n, halvings);
      first = n + 1;
    }
    pull_back(first, arrays_.count - first);
    for (std::size_t n = 0; arrays_.length_adjoints && n < arrays_.count; ++n) {
      One::load(length_adjoints_ + n).store(arrays_.length_adjoints + place_of(n));
    }
    if (arrays_.rate_adjoints) pull_back_powers();
  }

 private:
  using N = Wide<kIsDual>;
  using One = Scalar<kIsDual>;

  struct LongBranch {
    std::size_t index;
    int halvings;
  };

  /// One thread's range of the lengths.
  struct Part {
    std::size_t number;
    std::size_t of;
    std::size_t first;
    std::size_t count;
  };

  template <class Job>
  void in_parts(std::size_t first, std::size_t count, const Job& job) const {
    if (count * size_ * top_degree_ < kSmallestSharedWork) return job({0, 1, first, count});
    const Threads& threads = Threads::of_this_task();
    const std::size_t parts = threads.count();
    threads.for_each(parts, [&](std::size_t i) {
      const std::size_t start = count * i / parts;
      job({i, parts, first + start, count * (i + 1) / parts - start});
    });
  }

  std::size_t place_of(std::size_t n) const { return arrays_.places ? arrays_.places[n] : n; }
  /// Where the matrices of `points` from this one on are counted from.
  std::size_t start_of(std::size_t first) const { return arrays_.places ? 0 : first * size_; }

  Points points(std::size_t first, std::size_t count) const {
    return {x_ + first, scale_ + first, degrees_.data() + first, count,
            arrays_.places ? arrays_.places + first : nullptr};
  }

  Sparse<N> sparse() const { return {*arrays_.changes, squares_.width}; }

  Polynomial<N> new_series() const {
    const std::size_t stride = round_up(size_, N::kLanes);
    return {scratch_.take(powers_.size() * stride), size_, stride};
  }

  static Out term(const Polynomial<N>& series, std::size_t k) {
    return series.coefficients + k * series.stride;
  }

  template <class Visit>
  void for_each_entry(const Visit& visit) const {
    for (std::size_t i = 0; i < states_; ++i) {
      const std::size_t count = arrays_.changes ? arrays_.changes->of_row[i].size() : states_;
      for (std::size_t k = 0; k < count; ++k)
        visit(i, arrays_.changes ? arrays_.changes->of_row[i][k] : k);
    }
  }

  void next_power() {
    powers_.push_back(scratch_.take(squares_.area));
    arrays_.changes ? sparse().product(powers_[1], powers_.end()[-2], powers_.back())
                    : squares_.product(powers_.end()[-2], powers_[1], powers_.back());
  }

  /// Makes `B`, and its powers until no further entry becomes nonzero.
  void start_powers() {
    const std::size_t width = squares_.width;
    const Out identity = scratch_.take_zeros(squares_.area);
    const Out b = scratch_.take(squares_.area);
    if (arrays_.changes) {
      clear(b, squares_.area);
      for_each_entry([&](std::size_t i, std::size_t j) {
        One::load(arrays_.rates + (i * states_ + j)).store(b + (i * width + j));
      });
    } else {
      pad_rows(arrays_.rates, states_, width, b);
    }
    for (std::size_t i = 0; i < states_; ++i) {
      clear(b + (i * width + i), 1);
      double leaving = 0;
      for (std::size_t j = 0; j < states_; ++j) leaving += std::abs(b.value[i * width + j]);
      mu_ = std::max(mu_, leaving);
    }
    if (mu_ == 0) mu_ = 1;
    squares_.scaled_copy(b, width, 1 / mu_, b, width);
    for (std::size_t i = 0; i < states_; ++i) {
      identity.value[i * width + i] = 1;
      (One::constant(1) - squares_.row_sum(b + i * width)).store(b + (i * width + i));
      // Rounding must not make the fastest state's entry negative.
      b.value[i * width + i] = std::max(b.value[i * width + i], 0.0);
    }
    powers_ = {identity, b};

    std::vector<std::uint8_t> is_reached(squares_.area);
    for (std::size_t reached = 0;; ++longest_path_) {
      if (std::ssize(powers_) == longest_path_ + 1) next_power();
      const double* power = powers_[longest_path_ + 1].value;
      for (std::size_t i = 0; i < squares_.area; ++i) is_reached[i] |= power[i] != 0 ? 1 : 0;
      const std::size_t now = std::count(is_reached.begin(), is_reached.end(), 1);
      if (now == std::exchange(reached, now)) break;
    }
  }

  void reduce_lengths() {
    for (std::size_t n = 0; n < arrays_.count; ++n) {
      const double length = arrays_.lengths.value[place_of(n)];
      double factor = mu_;
      if (std::abs(length * mu_) >= kLargestArgument && std::isfinite(length) &&
          std::isfinite(mu_)) {
        long_branches_.push_back({n, std::ilogb(length) + std::ilogb(mu_)});
        factor = std::ldexp(mu_, -long_branches_.back().halvings);
      }
      (One::load(arrays_.lengths + place_of(n)) * One::constant(factor)).store(x_ + n);
      const int rank =
          std::clamp(kLargestExponent - binary_exponent(x_.value[n]), 0, kExponents - 1);
      degrees_[n] = longest_path_ + kFollowingTerms[rank];
      top_degree_ = std::max(top_degree_, degrees_[n]);
    }
    clear(x_ + arrays_.count, N::kLanes);
    for (std::size_t n = 0; n < arrays_.count; n += N::kLanes) {
      const N x = N::load(x_ + n);
      const auto scale = hn::Exp(typename N::Tag(), hn::Neg(x.value));
      N{scale, hn::Neg(hn::Mul(scale, x.tangent))}.store(scale_ + n);
    }
  }

  /// The series of `Q exp(Qt)`.
  void differentiate_series() {
    slopes_ = new_series();
    for (std::size_t k = 0; k + 1 < powers_.size(); ++k) {
      const N next = N::constant(static_cast<double>(k + 1));
      for (std::size_t i = 0; i < slopes_.stride; i += N::kLanes) {
        const N change = N::load(term(series_, k + 1) + i) * next - N::load(term(series_, k) + i);
        (change * N::constant(mu_)).store(term(slopes_, k) + i);
      }
    }
    length_adjoints_ = scratch_.take_zeros(arrays_.count);
  }

  /// Threads divide the lengths for their adjoints, but the entries for the sums over the lengths.
  void pull_back(std::size_t first, std::size_t count) const {
    const In adjoints = arrays_.matrix_adjoints;
    in_parts(first, count, [&](const Part& part) {
      if (arrays_.length_adjoints) {
        slopes_.add_inner_products(points(part.first, part.count), adjoints + start_of(part.first),
                                   length_adjoints_ + part.first);
      }
      if (arrays_.rate_adjoints) {
        series_adjoint_.add_transposed(points(first, count), adjoints + start_of(first),
                                       part.number, part.of);
      }
    });
  }

  void pull_back_long_branch(std::size_t n, int halvings) const {
    const Scratch scratch(kIsDual);
    const std::size_t area = squares_.area;
    const Out flat = scratch.take(size_);
    const Out chain = scratch.take(halvings * area);
    const Out spare = scratch.take(area);
    Out of_square = scratch.take(area);
    Out of_matrix = scratch.take(area);
    Points own = points(n, 1);
    own.places = nullptr;
    series_.evaluate(own, flat);
    pad_rows(flat, states_, squares_.width, chain);
    for (int i = 1; i < halvings; ++i) squares_.square(chain + (i - 1) * area, chain + i * area);
    pad_rows(arrays_.matrix_adjoints + place_of(n) * size_, states_, squares_.width, of_square);
    for (int i = halvings; i-- > 0; std::swap(of_square, of_matrix)) {
      squares_.square_adjoint(chain + i * area, of_square, of_matrix, spare);
    }
    squares_.scaled_copy(of_square, squares_.width, 1, flat, states_);
    if (arrays_.rate_adjoints) series_adjoint_.add_transposed(own, flat);
    if (!arrays_.length_adjoints) return;
    const Out slope = length_adjoints_ + n;
    slopes_.add_inner_products(own, flat, slope);
    (One::load(slope) * One::constant(std::ldexp(1.0, -halvings))).store(slope);
  }

  /// `mu` counts as a constant, since the series is exact for any value of it.
  void pull_back_powers() const {
    const std::size_t width = squares_.width;
    const Out of_powers = scratch_.take(powers_.size() * squares_.area);
    const Out of_b = of_powers + squares_.area;
    const Out spare = scratch_.take(squares_.area);
    double factor = 1;
    for (std::size_t k = 0; k < powers_.size(); factor /= static_cast<double>(++k)) {
      squares_.scaled_copy(term(series_adjoint_, k), states_, factor, of_powers + k * squares_.area,
                           width);
    }
    std::vector<Out> of_products;
    for (std::size_t k = top_degree_; k > 1; --k) {
      const Out of_power = of_powers + k * squares_.area;
      const Out of_lower = of_powers + (k - 1) * squares_.area;
      if (arrays_.changes) {
        sparse().add_transposed_product(powers_[1], of_power, of_lower);
        of_products.insert(of_products.begin(), of_power);
      } else {
        squares_.product_adjoints(powers_[k - 1], powers_[1], of_power, of_lower, of_b, spare);
      }
    }
    if (arrays_.changes) {
      sparse().add_sampled_products(of_products, std::span(powers_).subspan(1), of_b);
      clear(arrays_.rate_adjoints, size_);
    }
    for_each_entry([&](std::size_t i, std::size_t j) {
      const One change = One::load(of_b + (i * width + j)) - One::load(of_b + (i * width + i));
      (change * One::constant(1 / mu_)).store(arrays_.rate_adjoints + (i * states_ + j));
    });
  }

  const ExponentialArrays arrays_;
  const Squares<kIsDual> squares_;
  const std::size_t states_ = arrays_.states;
  const std::size_t size_ = states_ * states_;
  const Scratch scratch_{kIsDual};
  const Out x_ = scratch_.take(arrays_.count + N::kLanes);
  const Out scale_ = scratch_.take(arrays_.count + N::kLanes);
  std::vector<std::int32_t> degrees_;
  std::vector<LongBranch> long_branches_;
  std::vector<Out> powers_;
  Out length_adjoints_;
  double mu_ = 0;
  /// The degree of the highest first term of any entry.
  std::int32_t longest_path_ = 0;
  std::int32_t top_degree_ = 0;
  Polynomial<N> series_{};
  Polynomial<N> slopes_{};
  Polynomial<N> series_adjoint_{};
};

template <bool kIsDual>
void run(const ExponentialArrays& arrays) {
  Uniformization<kIsDual> series(arrays);
  arrays.matrices ? series.forward() : series.backward();
}

void run_uniformization(const ExponentialArrays& arrays) {
  arrays.has_tangents ? run<true>(arrays) : run<false>(arrays);
}

}  // namespace
}  // namespace felsen::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace felsen::kernels {

HWY_EXPORT(run_uniformization);

void exponentiate(const ExponentialArrays& arrays) {
  simd_target();
  HWY_DYNAMIC_DISPATCH(run_uniformization)(arrays);
}

}  // namespace felsen::kernels
#endif
