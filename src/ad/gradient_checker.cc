#include "felsen/ad/gradient_checker.h"

#include <fmt/format.h>

#include <cmath>

#include "felsen/ad/ops.h"
#include "felsen/ad/transforms.h"
#include "src/ad/lists.h"

namespace felsen::ad {
namespace {

/// The two modes differ by rounding alone.
constexpr double kModeTolerance = 1e-9;

bool is_real(const Value& x) { return x.defined() && x.dtype() == DType::kF64; }

bool is_close(double a, double b, double tolerance) {
  return std::abs(a - b) <= tolerance * (1 + std::abs(b));
}

double dot(const Values& a, const Values& b) {
  double total = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (is_real(a[i]) && is_real(b[i])) total += sum(a[i] * b[i]).item();
  }
  return total;
}

class Checker {
 public:
  Checker(const Values& arguments, const GradientCheckOptions& options)
      : arguments_(arguments), options_(options) {}

  /// Checks the derivatives of `f`, which is itself the derivative described by `path`.
  std::string check(const Callable& f, int order, const std::string& path) {
    const Values direction = random_like(arguments_);
    const Duals forward = jvp(f, arguments_, direction);
    const Values differences = central_differences(f, direction);
    for (std::size_t i = 0; i < differences.size(); ++i) {
      if (!differences[i].defined()) continue;
      const auto exact = forward.tangents[i].doubles();
      const auto estimate = differences[i].doubles();
      for (std::size_t k = 0; k < exact.size(); ++k) {
        if (is_close(exact[k], estimate[k], options_.tolerance)) continue;
        return fmt::format("{}, output {}, element {}: forward mode gives {}, differences give {}",
                           path, i, k, exact[k], estimate[k]);
      }
    }
    const Values seeds = random_like(forward.primals);
    const double by_forward = dot(seeds, forward.tangents);
    const double by_reverse = dot(vjp(f, arguments_).pullback(seeds), direction);
    if (!is_close(by_reverse, by_forward, kModeTolerance)) {
      return fmt::format("{}: reverse mode gives {}, forward mode gives {}", path, by_reverse,
                         by_forward);
    }
    if (order <= 1) return {};

    const auto tangents = [&](Values xs) { return jvp(f, std::move(xs), direction).tangents; };
    const auto cotangents = [&](Values xs) { return vjp(f, std::move(xs)).pullback(seeds); };
    const std::string fault = check(tangents, order - 1, "the JVP of " + path);
    return fault.empty() ? check(cotangents, order - 1, "the VJP of " + path) : fault;
  }

 private:
  Values random_like(const Values& xs) {
    Values draws;
    for (const Value& x : xs) {
      const Value key = fold_in(options_.seed, draws_++);
      draws.push_back(is_real(x) ? 2.0 * random_uniform(key, x.shape()) - 1.0 : Value());
    }
    return draws;
  }

  /// The five-point formula, whose error is of the fourth order in the step.
  Values central_differences(const Callable& f, const Values& direction) const {
    const auto at = [&](double steps) {
      Values moved = arguments_;
      for (std::size_t i = 0; i < moved.size(); ++i) {
        if (is_real(moved[i])) moved[i] = moved[i] + steps * options_.step * direction[i];
      }
      return f(std::move(moved));
    };
    const std::array ys = {at(-2), at(-1), at(1), at(2)};
    Values slopes(ys[0].size());
    for (std::size_t i = 0; i < slopes.size(); ++i) {
      if (!is_real(ys[0][i])) continue;
      slopes[i] = (8.0 * (ys[2][i] - ys[1][i]) - (ys[3][i] - ys[0][i])) / (12 * options_.step);
    }
    return slopes;
  }

  const Values& arguments_;
  const GradientCheckOptions& options_;
  std::int64_t draws_ = 0;
};

}  // namespace

std::string check_gradients(const Callable& f, const Values& arguments,
                            const GradientCheckOptions& options) {
  return Checker(arguments, options).check(f, options.order, "the function");
}

}  // namespace felsen::ad
