// HMC and NUTS, with the warm-up that adapts their step size and masses.
#include <numbers>

#include "src/inference/paths.h"

namespace felsen::inference {
namespace {

constexpr double kFirstWindow = 10;
/// After this share of the warm-up, only the step size adapts.
constexpr double kShareForMasses = 0.85;

/// Dual averaging, with the constants of Hoffman and Gelman (2014).
struct StepAdaptation {
  void restart(double step) { *this = {.anchor = std::log(10 * step), .mean = std::log(step)}; }

  double next_step(double shortfall) {
    ++count;
    mean_shortfall += (shortfall - mean_shortfall) / (count + 10);
    const double log_step = anchor - std::sqrt(count) / 0.05 * mean_shortfall;
    mean += (log_step - mean) * std::pow(count, -0.75);
    return std::exp(log_step);
  }

  double anchor = 0;
  double mean = 0;
  double mean_shortfall = 0;
  double count = 0;
};

struct Moments {
  explicit Moments(std::size_t size) : mean(size), squares(size) {}

  void add(const Vector& x) {
    const Vector change = x - mean;
    mean += change / ++count;
    squares += change * (x - mean);
  }

  Vector mean;
  Vector squares;
  double count = 0;
};

class Hamiltonian : public Sampler {
 public:
  Hamiltonian(Objective density, Point start, const SamplerOptions& options)
      : density_(std::move(density)), options_(options), point_(std::move(start)) {}

  double warmth() const override { return warmup_ > 0 ? iterations_ / warmup_ : 1; }

  void warm_up(Random& random) override {
    const double acceptance = move(random).acceptance;
    step_ = adaptation_.next_step(options_.target_acceptance - acceptance);
    positions_.add(point_.position);
    gradients_.add(point_.gradient);
    if (++iterations_ == warmup_) {
      step_ = std::exp(adaptation_.mean);
    } else if (iterations_ == window_end_) {
      close_window();
    }
  }

  Draw draw(Random& random) override {
    const bool is_divergent = move(random).is_divergent;
    return {{std::begin(point_.position), std::end(point_.position)},
            point_.log_density,
            0,
            is_divergent};
  }

  std::vector<std::span<double>> state() override {
    return {view(point_.position),
            view(point_.gradient),
            view(point_.log_density),
            view(scales_),
            view(step_),
            view(iterations_),
            view(window_end_),
            view(adaptation_.anchor),
            view(adaptation_.mean),
            view(adaptation_.mean_shortfall),
            view(adaptation_.count),
            view(positions_.mean),
            view(positions_.squares),
            view(positions_.count),
            view(gradients_.mean),
            view(gradients_.squares),
            view(gradients_.count)};
  }

 private:
  Transition move(Random& random) {
    if (step_ == 0) find_step(random);
    const Dynamics dynamics{density_, scales_, step_};
    Transition transition = options_.method == Method::kNuts
                                ? nuts_transition(dynamics, point_, options_.max_depth, random)
                                : hmc_transition(dynamics, point_, path_length(random), random);
    point_ = transition.point;
    return transition;
  }

  /// Up to one period of a standard normal. A fixed length could return to where it began.
  int path_length(Random& random) const {
    const double most = std::min(2 * std::numbers::pi / step_, std::exp2(options_.max_depth) - 1);
    return static_cast<int>(std::ceil(most * random.uniform()));
  }

  /// Halves the step until one of that size is mostly accepted.
  void find_step(Random& random) {
    constexpr double kShortest = 1e-12;
    step_ = 1;
    while (step_ > kShortest &&
           hmc_transition({density_, scales_, step_}, point_, 1, random).acceptance <
               options_.target_acceptance) {
      step_ /= 2;
    }
    adaptation_.restart(step_);
  }

  /// For independent normal coordinates, the spread of the positions over that of the gradients is
  /// the variance, even from a few draws that are still on their way to the mode.
  void close_window() {
    for (std::size_t i = 0; i < size_; ++i) {
      const double scale = std::pow(positions_.squares[i] / gradients_.squares[i], 0.25);
      if (std::isnormal(scale)) scales_[i] = std::min(scale, 100 * scales_[i]);
    }
    positions_ = gradients_ = Moments(size_);
    step_ = 0;
    const double last_end = std::floor(kShareForMasses * warmup_);
    window_end_ = 3 * window_end_ > last_end ? last_end : 2 * window_end_;
  }

  const Objective density_;
  const SamplerOptions options_;
  const double warmup_ = static_cast<double>(options_.warmup);
  Point point_;
  const std::size_t size_ = point_.position.size();
  Vector scales_ = Vector(1.0, size_);
  /// Zero if it is still to be found.
  double step_ = 0;
  double iterations_ = 0;
  double window_end_ = warmup_ >= 3 * kFirstWindow ? kFirstWindow : 0;
  StepAdaptation adaptation_;
  Moments positions_{size_};
  Moments gradients_{size_};
};

}  // namespace

std::unique_ptr<Sampler> make_hamiltonian(Objective density, Point start,
                                          const SamplerOptions& options) {
  return std::make_unique<Hamiltonian>(std::move(density), std::move(start), options);
}

}  // namespace felsen::inference
