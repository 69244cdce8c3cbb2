// What the methods of sampling have in common.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <span>
#include <valarray>
#include <vector>

#include "felsen/inference.h"
#include "src/inference/trial.h"
#include "src/support/random.h"

namespace felsen::inference {

using Vector = std::valarray<double>;

inline std::span<double> view(Vector& x) { return {std::begin(x), x.size()}; }
inline std::span<double> view(double& x) { return {&x, 1}; }

inline Vector normal_vector(Random& random, std::size_t size) {
  Vector x(size);
  for (double& entry : x) entry = random.normal();
  return x;
}

struct Point {
  explicit Point(const Vector& x) : position(x), gradient(x.size()) {}

  /// A point that is ruled out gets the log density minus infinity.
  void evaluate(const Objective& density) {
    log_density = value_or_ruled_out(density, view(position), view(gradient));
    if (!std::isfinite(log_density + gradient.sum())) {
      log_density = -std::numeric_limits<double>::infinity();
    }
  }

  Vector position;
  Vector gradient;
  double log_density = 0;
};

class Sampler {
 public:
  virtual ~Sampler() = default;

  virtual double warmth() const = 0;
  virtual void warm_up(Random& random) = 0;
  virtual Draw draw(Random& random) = 0;
  /// Every number that changes, counts included.
  virtual std::vector<std::span<double>> state() = 0;
};

std::unique_ptr<Sampler> make_hamiltonian(Objective density, Point start,
                                          const SamplerOptions& options);
std::unique_ptr<Sampler> make_advi(Objective density, const Point& start,
                                   const SamplerOptions& options);

}  // namespace felsen::inference
