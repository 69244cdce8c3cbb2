#include "src/ad/ops/thin_products.h"

#include <algorithm>
#include <cmath>
#include <numeric>

// GCC compiles such a function twice, and picks one when the program is loaded.
#if defined(__x86_64__) && !defined(__clang__)
#define FELSEN_WITH_FMA_IF_PRESENT [[gnu::target_clones("fma", "default")]]
#else
#define FELSEN_WITH_FMA_IF_PRESENT
#endif

namespace felsen::ad {
// A function with clones is exported, whatever its visibility, unless it is local.
namespace {
namespace cloned {

FELSEN_WITH_FMA_IF_PRESENT
void combine_rows(const double* weights, std::int64_t stride, LongRows rows, double* sum) {
  const auto [first, count, n] = rows;
  if (count < 4) std::fill_n(sum, n, 0.0);
  std::int64_t k = 0;
  for (; k + 4 <= count; k += 4) {
    const double* x = first + k * n;
    const double a = weights[k * stride];
    const double b = weights[(k + 1) * stride];
    const double c = weights[(k + 2) * stride];
    const double d = weights[(k + 3) * stride];
    for (std::int64_t i = 0; i < n; ++i) {
      sum[i] = (k > 0 ? sum[i] : 0) + a * x[i] + b * x[n + i] + c * x[2 * n + i] + d * x[3 * n + i];
    }
  }
  for (; k < count; ++k) {
    const double weight = weights[k * stride];
    for (std::int64_t i = 0; i < n; ++i) sum[i] += weight * first[k * n + i];
  }
}

FELSEN_WITH_FMA_IF_PRESENT
void dot_rows(const double* x, LongRows rows, double* products) {
  const std::int64_t n = rows.length;
  std::int64_t k = 0;
  for (; k + 4 <= rows.count; k += 4) {
    const double* y = rows.first + k * n;
    double a = 0;
    double b = 0;
    double c = 0;
    double d = 0;
#pragma omp simd reduction(+ : a, b, c, d)
    for (std::int64_t i = 0; i < n; ++i) {
      a += x[i] * y[i];
      b += x[i] * y[n + i];
      c += x[i] * y[2 * n + i];
      d += x[i] * y[3 * n + i];
    }
    std::ranges::copy(std::initializer_list{a, b, c, d}, products + k);
  }
  for (; k < rows.count; ++k) {
    products[k] = std::transform_reduce(x, x + n, rows.first + k * n, 0.0);
  }
}

FELSEN_WITH_FMA_IF_PRESENT
void multiply_rows(const double* a, const double* b, std::int64_t length, double* products) {
#pragma omp simd
  for (std::int64_t i = 0; i < length; ++i) products[i] = a[i] * b[i];
}

FELSEN_WITH_FMA_IF_PRESENT
void raise_to_row(const double* x, std::int64_t length, double* largest) {
#pragma omp simd
  for (std::int64_t i = 0; i < length; ++i) {
    const double larger = largest[i] < x[i] ? x[i] : largest[i];
    largest[i] = std::isnan(x[i]) ? x[i] : larger;
  }
}

}  // namespace cloned
}  // namespace

void combine_rows(const double* weights, std::int64_t stride, LongRows rows, double* sum) {
  cloned::combine_rows(weights, stride, rows, sum);
}

void dot_rows(const double* x, LongRows rows, double* products) {
  cloned::dot_rows(x, rows, products);
}

void multiply_rows(const double* a, const double* b, std::int64_t length, double* products) {
  cloned::multiply_rows(a, b, length, products);
}

void raise_to_row(const double* x, std::int64_t length, double* largest) {
  cloned::raise_to_row(x, length, largest);
}

}  // namespace felsen::ad
