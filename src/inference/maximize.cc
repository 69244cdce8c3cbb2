// L-BFGS-B in rounds, each of which measures the coordinates anew in units of their curvature.
#include <LBFGSB.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "felsen/ad/function.h"
#include "felsen/ad/transforms.h"
#include "felsen/inference.h"
#include "src/inference/trial.h"
#include "src/support/fail.h"

namespace felsen {
namespace {

using Eigen::VectorXd;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr std::size_t kFirstRound = 12;
constexpr std::size_t kLongestRound = 400;
/// Rounds that gain less have met rounding or, for the larger figure, kinks.
constexpr double kNoGain = 1e-9;
constexpr double kNoGainAtKinks = 1e-5;

struct RoundEnds {};

/// What the solver minimises in one round. It keeps the best point, however the round ends.
class Round {
 public:
  Round(const Objective& objective, const MaximizeOptions& options, Maximum& best)
      : objective_(objective), options_(options), best_(best) {
    std::vector<double> curvatures(best.position.size(), 1);
    if (options.curvatures) curvatures = options.curvatures(best.position);
    origin_ = view(best.position);
    scales_ = view(curvatures).cwiseSqrt().cwiseInverse();
    lower = (view(options.lower) - origin_).cwiseQuotient(scales_);
    upper = (view(options.upper) - origin_).cwiseQuotient(scales_);
  }

  double operator()(const VectorXd& z, VectorXd& slopes) {
    constexpr double kAtBound = 1e-11;
    std::vector<double> x(z.size());
    for (Eigen::Index i = 0; i < z.size(); ++i) {
      x[i] = z[i] <= lower[i] + kAtBound   ? options_.lower[i]
             : z[i] >= upper[i] - kAtBound ? options_.upper[i]
                                           : origin_[i] + scales_[i] * z[i];
    }
    const double value = inference::value_or_ruled_out(objective_, x, {slopes.data(), x.size()});
    slopes = -slopes.cwiseProduct(scales_);
    if (!std::isfinite(value) || !slopes.allFinite()) return kInfinity;
    if (value >= best_.value) {
      best_.value = value;
      best_.position = std::move(x);
    }
    return -value;
  }

  double largest_slope() {
    const VectorXd here = VectorXd::Zero(origin_.size());
    VectorXd slopes(origin_.size());
    if (std::isinf((*this)(here, slopes))) return kInfinity;
    return (-slopes).cwiseMax(lower).cwiseMin(upper).cwiseAbs().maxCoeff();
  }

  void count_iteration() {
    ++best_.iterations;
    is_stopped = options_.goes_on && !options_.goes_on(best_.iterations, best_.value);
    if (is_stopped) throw RoundEnds();
  }

  VectorXd lower;
  VectorXd upper;
  bool is_stopped = false;

 private:
  static Eigen::Map<const VectorXd> view(const std::vector<double>& x) {
    return {x.data(), std::ssize(x)};
  }

  const Objective& objective_;
  const MaximizeOptions& options_;
  Maximum& best_;
  VectorXd origin_;
  VectorXd scales_;
};

/// Brackets a step that meets the weak Wolfe conditions. Unlike the library's own search, it backs
/// away from points that are ruled out, and crosses kinks.
template <class Scalar>
struct Bracketing {
  static void LineSearch(Round& round, Scalar& value, VectorXd& z, VectorXd& slopes, Scalar& step,
                         Scalar longest, const VectorXd& direction, const VectorXd& from,
                         const LBFGSpp::LBFGSBParam<Scalar>& settings) {
    const Scalar before = value;
    const Scalar descent = slopes.dot(direction);
    if (!(descent < 0 && step > 0)) throw RoundEnds();
    Scalar too_short = 0;
    Scalar too_long = kInfinity;
    for (int trial = 0; trial < settings.max_linesearch; ++trial) {
      z = from + step * direction;
      value = round(z, slopes);
      if (value > before + settings.ftol * step * descent) {
        too_long = step;
      } else if (step < longest && slopes.dot(direction) < settings.wolfe * descent) {
        too_short = step;
      } else {
        round.count_iteration();
        return;
      }
      if (std::isinf(too_long)) {
        step = std::min(4 * step, longest);
      } else if (too_short == 0 && std::isfinite(value)) {
        const Scalar parabola = -descent * step / (2 * (value - before - descent * step));
        step *= std::clamp(parabola, 0.1, 0.5);
      } else {
        step = (too_short + too_long) / 2;
      }
    }
    throw RoundEnds();
  }
};

void run(Round& round, std::size_t iterations, double tolerance) {
  LBFGSpp::LBFGSBParam<double> settings;
  settings.m = 12;
  settings.epsilon = tolerance / 2;
  settings.epsilon_rel = 0;
  settings.past = 3;
  settings.delta = std::numeric_limits<double>::epsilon();
  settings.max_iterations = static_cast<int>(iterations);
  settings.max_linesearch = 25;
  VectorXd z = VectorXd::Zero(round.lower.size());
  double value = 0;
  try {
    LBFGSpp::LBFGSBSolver<double, Bracketing>(settings).minimize(round, z, value, round.lower,
                                                                 round.upper);
  } catch (const RoundEnds&) {
    return;
  }
}

}  // namespace

Objective differentiated(std::function<ad::Value(const ad::Value&)> f) {
  const ad::Function traced(
      ad::value_and_grad([f = std::move(f)](const ad::Values& x) { return f(x[0]); }));
  return [traced](std::span<const double> x, std::span<double> gradient) {
    const ad::Values results = traced({ad::tensor({x.begin(), x.end()})});
    std::ranges::copy(results[1].doubles(), gradient.begin());
    return results[0].item();
  };
}

Maximum maximize(const Objective& objective, std::vector<double> start,
                 const MaximizeOptions& options) {
  const std::size_t size = start.size();
  if (!(options.tolerance >= 0))
    fail("tolerance must not be negative, and is {}", options.tolerance);
  MaximizeOptions bounded = options;
  if (bounded.lower.empty()) bounded.lower.assign(size, -kInfinity);
  if (bounded.upper.empty()) bounded.upper.assign(size, kInfinity);
  if (bounded.lower.size() != size || bounded.upper.size() != size) {
    fail("{} numbers have {} lower and {} upper bounds", size, bounded.lower.size(),
         bounded.upper.size());
  }
  for (std::size_t i = 0; i < size; ++i) {
    if (!(bounded.lower[i] <= bounded.upper[i])) fail("the bounds of number {} leave no room", i);
    start[i] = std::clamp(start[i], bounded.lower[i], bounded.upper[i]);
  }
  std::vector<double> gradient(size);
  Maximum best{start, objective(start, gradient), 0, size == 0};
  if (!std::isfinite(best.value)) fail("the function is not finite where the optimiser starts");

  int idle_rounds = 0;
  for (std::size_t length = kFirstRound; size > 0; length = std::min(2 * length, kLongestRound)) {
    Round round(objective, bounded, best);
    const double slope = round.largest_slope();
    const bool is_stuck = idle_rounds == 2;
    best.converged = slope <= options.tolerance * (is_stuck ? 10 : 1) ||
                     (is_stuck && options.has_kinks && std::isfinite(slope));
    if (best.converged || is_stuck || best.iterations >= options.most_iterations) break;
    const double before = best.value;
    run(round, std::min(length, options.most_iterations - best.iterations), options.tolerance);
    if (round.is_stopped) break;
    const bool has_gained = best.value - before > (options.has_kinks ? kNoGainAtKinks : kNoGain);
    idle_rounds = has_gained ? 0 : idle_rounds + 1;
  }
  return best;
}

}  // namespace felsen
