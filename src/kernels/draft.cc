#include "src/kernels/draft.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include "src/kernels/targets.h"
#include "src/support/limits.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "src/kernels/draft.cc"
#include <hwy/foreach_target.h>

#include "src/kernels/floats-inl.h"

HWY_BEFORE_NAMESPACE();
namespace felsen::kernels::HWY_NAMESPACE {
namespace {

constexpr std::size_t kLanes = Floats::kLanes;
/// The product of three such numbers is still in range, so one scale serves all the states.
constexpr float kLeastProbability = 1e-10F;
constexpr float kLeastLikelihood = 1e-30F;
constexpr float kNoExponent = -1e7F;

/// `kRows` is the padded number of states, or zero if only the part knows it.
template <std::size_t kRows>
class Draft {
 public:
  static void send(const DraftPart& part, const DraftFactors& from, double length, float* message) {
    const std::size_t rows = rows_of(part);
    const std::size_t categories = part.categories.size();
    const Scratch scratch(false);
    float* matrices = take_floats(scratch, categories * rows * rows);
    for (std::size_t c = 0; c < categories; ++c) {
      write_transitions(part, part.categories[c], length, matrices + c * rows * rows);
    }
    const DraftFactors factors = from;  // A local copy cannot be changed by the stores.
    for (std::size_t block = 0, blocks = part.blocks; block < blocks; ++block) {
      for (std::size_t c = 0; c < categories; ++c, message += (rows + 1) * kLanes) {
        Column partials;
        multiply(factors, block, c, rows, partials).store(message + rows * kLanes);
        apply(matrices + c * rows * rows, partials, rows,
              [&](std::size_t row, Floats x)
                  __attribute__((always_inline)) { x.store(message + row * kLanes); });
      }
    }
  }

  // A category's likelihood is its value at length zero, which stands in for the term that does not
  // decay, plus each other term times `expm1`. So short branches keep their digits.
  static void expand(const DraftPart& part, const DraftFactors& one, const DraftFactors& other,
                     float* terms) {
    const std::size_t rows = rows_of(part);
    const std::size_t size = (rows + 1) * kLanes;
    const std::size_t categories = part.categories.size();
    const std::array ends = {one, other};
    for (std::size_t block = 0, blocks = part.blocks; block < blocks; ++block) {
      const Floats invariant = Floats::load(&part.invariant[block * kLanes]);
      Floats top = invariant.if_zero(Floats::of(kNoExponent), Floats::of(0));
      float* const first = terms;
      for (std::size_t c = 0; c < categories; ++c, terms += size) {
        const DraftCategory& category = part.categories[c];
        Column a;
        Column b;
        const Floats exponent =
            multiply(ends[0], block, c, rows, a) + multiply(ends[1], block, c, rows, b);
        exponent.store(terms + rows * kLanes);
        top = top.larger(exponent);
        Floats at_zero = Floats::of(0);
        for (std::size_t i = 0; i < rows; ++i) {
          at_zero = at_zero.plus_product(a[i] * b[i], Floats::of(category.frequencies[i]));
        }
        apply(category.transform.data(), a, rows,
              [&](std::size_t row, Floats x)
                  __attribute__((always_inline)) { x.store(terms + row * kLanes); });
        apply(category.transform.data(), b, rows,
              [&](std::size_t row, Floats x) __attribute__((always_inline)) {
                (x * Floats::load(terms + row * kLanes)).store(terms + row * kLanes);
              });
        at_zero.store(terms + (rows - 1) * kLanes);
      }
      for (float* factor = first + rows * kLanes; factor < terms; factor += size) {
        (Floats::load(factor) - top).power_of_two().store(factor);
      }
      top.store(terms);
      (invariant * (Floats::of(0) - top).power_of_two()).store(terms + kLanes);
      terms += size;
    }
  }

  static Slopes slopes(const DraftPart& part, const float* weights, const float* terms,
                       double length, double* each) {
    const std::size_t rows = rows_of(part);
    const std::size_t size = (rows + 1) * kLanes;
    const std::size_t categories = part.categories.size();
    const Scratch scratch(false);
    float* const all_factors = take_floats(scratch, 3 * categories * rows);
    write_factors(part, length, all_factors);

    std::array<double, kLanes> values{};
    Floats firsts = Floats::of(0);
    Floats seconds = Floats::of(0);
    for (std::size_t block = 0; block < part.blocks; ++block, terms += size, weights += kLanes) {
      Three sums = {Floats::load(terms + categories * size + kLanes), Floats::of(0), Floats::of(0)};
      const float* factors = all_factors;
      for (std::size_t c = 0; c < categories; ++c, terms += size) {
        const Floats scale = Floats::load(terms + rows * kLanes);
        for (std::size_t row = 0; row + 1 < rows; ++row, factors += 3) {
          const Floats term = Floats::load(terms + row * kLanes) * scale;
#pragma GCC unroll 3
          for (std::size_t k = 0; k < 3; ++k) {
            sums[k] = sums[k].plus_product(term, Floats::of(factors[k]));
          }
        }
        sums[0] = sums[0].plus_product(Floats::load(terms + (rows - 1) * kLanes) * scale,
                                       Floats::of(part.categories[c].weight));
      }
      const Floats likelihood = sums[0].larger(Floats::of(kLeastLikelihood));
      const Floats inverse = Floats::of(1) / likelihood;
      const Floats slope = sums[1] * inverse;
      firsts = firsts.plus_product(Floats::load(weights), slope);
      seconds = seconds.plus_product(Floats::load(weights), sums[2] * inverse - slope * slope);

      std::array<float, kLanes> logs;
      likelihood.log().store(logs.data());
      const auto value_of = [&](std::size_t i) { return logs[i] + std::numbers::ln2 * terms[i]; };
      for (std::size_t i = 0; i < kLanes; ++i) values[i] += weights[i] * value_of(i);
      for (std::size_t i = 0; each && i < kLanes; ++i) *each++ = value_of(i);
    }
    return {std::reduce(values.begin(), values.end()), firsts.sum(), seconds.sum()};
  }

 private:
  using Column = std::array<Floats, (kRows > 0 ? kRows : limits::kStates)>;
  using Three = std::array<Floats, 3>;

  static HWY_INLINE std::size_t rows_of(const DraftPart& part) {
    return kRows > 0 ? kRows : part.rows;
  }

  static float* take_floats(const Scratch& scratch, std::size_t count) {
    return new (scratch.take(count / 2 + 1).value) float[count];
  }

  static void write_transitions(const DraftPart& part, const DraftCategory& category, double length,
                                float* HWY_RESTRICT matrix) {
    const std::size_t rows = rows_of(part);
    std::fill_n(matrix, rows * rows, 0.0F);
    for (std::size_t k = 0; k + 1 < part.states; ++k) {
      const float change = std::expm1(-category.decays[k] * static_cast<float>(length));
      const float* row = &category.transform[k * rows];
      for (std::size_t i = 0; i < rows; ++i) {
        const float factor = category.inverse[i * rows + k] * change;
        for (std::size_t j = 0; j < rows; ++j) matrix[i * rows + j] += factor * row[j];
      }
    }
    for (std::size_t i = 0; i < part.states; ++i, matrix += rows) {
      matrix[i] += 1;
      for (std::size_t j = 0; j < part.states; ++j) {
        matrix[j] = std::max(matrix[j], kLeastProbability);
      }
    }
  }

  /// Of each term that decays: in the likelihood, and in its two derivatives.
  static void write_factors(const DraftPart& part, double length, float* factors) {
    for (const DraftCategory& category : part.categories) {
      for (std::size_t k = 0; k + 1 < rows_of(part); ++k) {
        const float decay = category.decays[k];
        const float change = std::expm1(-decay * static_cast<float>(length));
        *factors++ = category.weight * change;
        *factors++ = category.weight * (change + 1) * -decay;
        *factors++ = category.weight * (change + 1) * decay * decay;
      }
    }
  }

  /// Scales the product so that its largest state lies from 1 to 2, and returns its exponent.
  static HWY_INLINE Floats multiply(const DraftFactors& factors, std::size_t block,
                                    std::size_t category, std::size_t rows, Column& product) {
    const auto start_of = [&](const DraftTable& table) __attribute__((always_inline)) {
      return table.numbers +
             (block * table.block_stride + category * table.category_stride) * kLanes;
    };
    const float* a = start_of(factors.first);
    const float* b = start_of(factors.second);
    Floats largest = Floats::of(kLeastLikelihood);
#pragma GCC unroll 4
    for (std::size_t i = 0; i < rows; ++i, a += kLanes, b += kLanes) {
      product[i] = Floats::load(a) * Floats::load(b);
      largest = largest.larger(product[i]);
    }
    const Floats factor = largest.inverse_power_of_two();
#pragma GCC unroll 4
    for (std::size_t i = 0; i < rows; ++i) product[i] = product[i] * factor;
    return Floats::load(a) + Floats::load(b) + largest.exponent();
  }

  template <class Take>
  static HWY_INLINE void apply(const float* matrix, const Column& column, std::size_t rows,
                               const Take& take) {
    for (std::size_t first = 0; first < rows; first += 4, matrix += 4 * rows) {
      std::array<Floats, 4> sums;
#pragma GCC unroll 4
      for (std::size_t i = 0; i < 4; ++i) sums[i] = column[0] * Floats::of(matrix[i * rows]);
#pragma GCC unroll 3
      for (std::size_t j = 1; j < rows; ++j) {
#pragma GCC unroll 4
        for (std::size_t i = 0; i < 4; ++i) {
          sums[i] = sums[i].plus_product(column[j], Floats::of(matrix[i * rows + j]));
        }
      }
#pragma GCC unroll 4
      for (std::size_t i = 0; i < 4; ++i) take(first + i, sums[i]);
    }
  }
};

template <std::size_t kRows>
constexpr DraftKernels kKernels = {kLanes, Draft<kRows>::send, Draft<kRows>::expand,
                                   Draft<kRows>::slopes};

DraftKernels choose_draft_kernels(std::size_t states) {
  return states <= 4 ? kKernels<4> : states == 20 ? kKernels<20> : kKernels<0>;
}

}  // namespace
}  // namespace felsen::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace felsen::kernels {

HWY_EXPORT(choose_draft_kernels);

DraftKernels draft_kernels(std::size_t states) {
  simd_target();
  return HWY_DYNAMIC_DISPATCH(choose_draft_kernels)(states);
}

}  // namespace felsen::kernels
#endif
