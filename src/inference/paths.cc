#include "src/inference/paths.h"

#include <array>
#include <numeric>
#include <optional>
#include <utility>

namespace felsen::inference {
namespace {

/// A path whose energy rises by more has left the density behind.
constexpr double kDivergence = 1000;

double dot(const Vector& a, const Vector& b) {
  return std::inner_product(std::begin(a), std::end(a), std::begin(b), 0.0);
}

double log_sum(double a, double b) {
  return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

struct Particle {
  double energy() const { return dot(momentum, momentum) / 2 - point.log_density; }

  void leapfrog(const Dynamics& dynamics, double step) {
    momentum += step / 2 * dynamics.scales * point.gradient;
    point.position += step * dynamics.scales * momentum;
    point.evaluate(dynamics.density);
    momentum += step / 2 * dynamics.scales * point.gradient;
  }

  Point point;
  Vector momentum;
};

/// Some successive points of a path, and one that was drawn from them by their weights.
struct Stretch {
  Vector first_momentum;
  Vector last_momentum;
  Vector momentum_sum;
  Point choice;
  double log_weight;
};

bool turns(const Vector& momentum_sum, const Vector& first, const Vector& last) {
  return !(dot(momentum_sum, first) > 0 && dot(momentum_sum, last) > 0);
}

/// Appends `next`, and returns whether the whole turns back, or a half with one point of the other.
bool append(Stretch& stretch, const Stretch& next) {
  const bool turns_at_seam =
      turns(stretch.momentum_sum + next.first_momentum, stretch.first_momentum,
            next.first_momentum) ||
      turns(next.momentum_sum + stretch.last_momentum, stretch.last_momentum, next.last_momentum);
  stretch.momentum_sum += next.momentum_sum;
  stretch.last_momentum = next.last_momentum;
  stretch.log_weight = log_sum(stretch.log_weight, next.log_weight);
  return turns_at_seam ||
         turns(stretch.momentum_sum, stretch.first_momentum, stretch.last_momentum);
}

class NoUTurn {
 public:
  NoUTurn(const Dynamics& dynamics, const Point& from, Random& random)
      : dynamics_(dynamics),
        random_(random),
        start_{from, normal_vector(random, from.position.size())},
        energy_(start_.energy()) {}

  Transition run(int max_depth) {
    Stretch whole{start_.momentum, start_.momentum, start_.momentum, start_.point, 0};
    std::array<Particle, 2> ends = {start_, start_};
    for (int depth = 0; depth < max_depth; ++depth) {
      if (random_.uniform() < 0.5) {
        step_ = -step_;
        std::swap(whole.first_momentum, whole.last_momentum);
      }
      std::optional<Stretch> next = extend(ends[step_ > 0 ? 0 : 1], depth);
      if (!next) break;
      if (std::log(random_.uniform()) < next->log_weight - whole.log_weight) {
        whole.choice = std::move(next->choice);
      }
      if (append(whole, *next)) break;
    }
    return {std::move(whole.choice), acceptance_sum_ / steps_, is_divergent_};
  }

 private:
  /// Takes 2 to the power `depth` steps. Nothing comes of a stretch that turns back or diverges.
  std::optional<Stretch> extend(Particle& end, int depth) {
    if (depth == 0) {
      end.leapfrog(dynamics_, step_);
      ++steps_;
      const double rise = end.energy() - energy_;
      is_divergent_ = !(rise < kDivergence);
      if (is_divergent_) return std::nullopt;
      acceptance_sum_ += std::min(1.0, std::exp(-rise));
      return Stretch{end.momentum, end.momentum, end.momentum, end.point, -rise};
    }
    std::optional<Stretch> stretch = extend(end, depth - 1);
    if (!stretch) return std::nullopt;
    std::optional<Stretch> next = extend(end, depth - 1);
    if (!next || append(*stretch, *next)) return std::nullopt;
    if (std::log(random_.uniform()) < next->log_weight - stretch->log_weight) {
      stretch->choice = std::move(next->choice);
    }
    return stretch;
  }

  const Dynamics& dynamics_;
  Random& random_;
  const Particle start_;
  const double energy_;
  double step_ = dynamics_.step;
  int steps_ = 0;
  double acceptance_sum_ = 0;
  bool is_divergent_ = false;
};

}  // namespace

Transition hmc_transition(const Dynamics& dynamics, const Point& from, int steps, Random& random) {
  Particle particle{from, normal_vector(random, from.position.size())};
  const double energy = particle.energy();
  for (int i = 0; i < steps; ++i) {
    particle.leapfrog(dynamics, dynamics.step);
    if (!(particle.energy() - energy < kDivergence)) return {from, 0, true};
  }
  const double acceptance = std::min(1.0, std::exp(energy - particle.energy()));
  return {random.uniform() < acceptance ? particle.point : from, acceptance, false};
}

Transition nuts_transition(const Dynamics& dynamics, const Point& from, int max_depth,
                           Random& random) {
  return NoUTurn(dynamics, from, random).run(max_depth);
}

}  // namespace felsen::inference
