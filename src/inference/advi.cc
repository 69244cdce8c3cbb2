// Mean-field variational inference, by Adam on one draw per step.
//
// It runs in rounds. After one that does not raise the ELBO, the learning rate falls a stage. The
// approximation is the mean over the last round.
#include <numbers>

#include "src/inference/sampler.h"

namespace felsen::inference {
namespace {

constexpr double kStages = 5;
constexpr double kMostRoundsPerStage = 20;
constexpr double kShortestRound = 100;
constexpr double kFirstRate = 0.2;

class Adam {
 public:
  explicit Adam(std::size_t size) : mean(size), square(size) {}

  /// About one in size while the gradient keeps its sign.
  Vector direction(const Vector& gradient, double count) {
    mean += 0.1 * (gradient - mean);
    square += 0.01 * (gradient * gradient - square);
    return mean / (1 - std::pow(0.9, count)) /
           (std::sqrt(square / (1 - std::pow(0.99, count))) + 1e-12);
  }

  Vector mean;
  Vector square;
};

class Advi : public Sampler {
 public:
  Advi(Objective density, const Point& start, const SamplerOptions& options)
      : density_(std::move(density)),
        round_length_(std::max(kShortestRound, static_cast<double>(options.warmup))),
        means_(start.position) {}

  double warmth() const override { return stage_ / kStages; }

  void warm_up(Random& random) override {
    const Vector noise = normal_vector(random, size_);
    const Point point = point_at(noise);
    if (std::isfinite(point.log_density)) learn(point, noise);
    mean_sums_ += means_;
    log_sd_sums_ += log_sds_;
    if (++steps_in_round_ == round_length_) close_round();
  }

  Draw draw(Random& random) override {
    const Vector noise = normal_vector(random, size_);
    const Point point = point_at(noise);
    return {{std::begin(point.position), std::end(point.position)},
            point.log_density,
            log_ratio(point, noise),
            !std::isfinite(point.log_density)};
  }

  std::vector<std::span<double>> state() override {
    return {view(means_),           view(log_sds_),         view(of_means_.mean),
            view(of_means_.square), view(of_sds_.mean),     view(of_sds_.square),
            view(mean_sums_),       view(log_sd_sums_),     view(updates_),
            view(stage_),           view(rounds_in_stage_), view(steps_in_round_),
            view(elbo_sum_),        view(elbo_count_),      view(last_elbo_)};
  }

 private:
  Point point_at(const Vector& noise) const {
    Point point(means_ + std::exp(log_sds_) * noise);
    point.evaluate(density_);
    return point;
  }

  double log_ratio(const Point& point, const Vector& noise) const {
    const double constant = static_cast<double>(size_) * std::log(2 * std::numbers::pi);
    return point.log_density + log_sds_.sum() + ((noise * noise).sum() + constant) / 2;
  }

  void learn(const Point& point, const Vector& noise) {
    elbo_sum_ += log_ratio(point, noise);
    ++elbo_count_;
    ++updates_;
    // The slope of the log ratio in the noise, which is zero where the approximation is exact.
    const Vector sds = std::exp(log_sds_);
    const Vector slopes = point.gradient * sds + noise;
    const double rate = kFirstRate * std::pow(3.0, -stage_);
    means_ += rate * sds * of_means_.direction(slopes, updates_);
    log_sds_ += rate / 4 * of_sds_.direction(slopes * noise, updates_);
  }

  void close_round() {
    const double elbo = elbo_sum_ / std::max(elbo_count_, 1.0);
    ++rounds_in_stage_;
    if (rounds_in_stage_ == kMostRoundsPerStage ||
        (rounds_in_stage_ > 1 && elbo < last_elbo_ + 0.05)) {
      ++stage_;
      rounds_in_stage_ = 0;
    }
    if (stage_ == kStages) {
      means_ = mean_sums_ / round_length_;
      log_sds_ = log_sd_sums_ / round_length_;
    }
    last_elbo_ = elbo;
    mean_sums_ = log_sd_sums_ = 0.0;
    steps_in_round_ = elbo_sum_ = elbo_count_ = 0;
  }

  const Objective density_;
  const double round_length_;
  Vector means_;
  const std::size_t size_ = means_.size();
  Vector log_sds_ = Vector(std::log(0.1), size_);
  Adam of_means_{size_};
  Adam of_sds_{size_};
  Vector mean_sums_ = Vector(size_);
  Vector log_sd_sums_ = Vector(size_);
  double updates_ = 0;
  double stage_ = 0;
  double rounds_in_stage_ = 0;
  double steps_in_round_ = 0;
  double elbo_sum_ = 0;
  double elbo_count_ = 0;
  double last_elbo_ = 0;
};

}  // namespace

std::unique_ptr<Sampler> make_advi(Objective density, const Point& start,
                                   const SamplerOptions& options) {
  return std::make_unique<Advi>(std::move(density), start, options);
}

}  // namespace felsen::inference
