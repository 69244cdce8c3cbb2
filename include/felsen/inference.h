// Optimisation and sampling, for any differentiable function of real numbers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "felsen/ad/value.h"

#pragma GCC visibility push(default)
namespace felsen {

/// Returns the value at `x`, and writes the gradient. A value that is not finite rules `x` out, and
/// so does an `InputError` anywhere but at the start.
using Objective = std::function<double(std::span<const double> x, std::span<double> gradient)>;

/// From a function of one vector in the differentiation framework, which is traced once.
Objective differentiated(std::function<ad::Value(const ad::Value&)> f);

struct MaximizeOptions {
  /// Bounds, which may be infinite and may be reached. Empty means none.
  std::vector<double> lower;
  std::vector<double> upper;
  /// Optional, and called between rounds: roughly minus the Hessian's diagonal, above zero.
  /// It may move `x` to another point of the same value.
  std::function<std::vector<double>(std::span<double> x)> curvatures;
  /// For the largest slope that no bound blocks, in units of the square root of its curvature.
  double tolerance = 1e-4;
  /// Whether the gradient may jump. A point that fresh starts cannot improve is then a maximum too.
  bool has_kinks = false;
  std::size_t most_iterations = 50'000;
  /// Optional: hears of each iteration and its value, and ends the run by returning false.
  std::function<bool(std::size_t, double)> goes_on;
};

struct Maximum {
  std::vector<double> position;
  double value = 0;
  std::size_t iterations = 0;
  /// Whether the slope is within the tolerance, or within ten times that where rounding stops it.
  bool converged = false;
};

/// A local maximum, by bounded L-BFGS. Throws `InputError` if the start is ruled out.
Maximum maximize(const Objective& objective, std::vector<double> start,
                 const MaximizeOptions& options = {});

enum class Method : std::uint8_t {
  /// The No-U-Turn sampler, with multinomial draws.
  kNuts,
  /// Hamiltonian Monte Carlo, with paths of random length.
  kHmc,
  /// Independent draws from a normal approximation with a diagonal covariance.
  kAdvi,
};

/// As jobs and results spell them, in the order of `Method`.
const std::vector<std::string>& method_names();

struct SamplerOptions {
  Method method = Method::kNuts;
  std::size_t chains = 4;
  /// The iterations that adapt the step size and the masses. For ADVI: the steps of each round,
  /// of which there are at least 100.
  std::size_t warmup = 1000;
  /// Per chain.
  std::size_t draws = 1000;
  std::uint64_t seed = 0;
  /// Higher gives shorter steps, and fewer divergences.
  double target_acceptance = 0.8;
  /// A path has fewer than 2 to this power steps.
  int max_depth = 10;
};

struct Draw {
  std::vector<double> position;
  double log_density = 0;
  /// For ADVI: the log density less that of the approximation. Its mean is the ELBO.
  double log_ratio = 0;
  /// For ADVI: whether the density is ruled out there.
  bool is_divergent = false;
};

/// One chain on a log density over all reals. What it draws depends on the options and its number
/// alone. Chains on several threads need a density that may be called from them all.
class Chain {
 public:
  /// Starts at a random point near `start`. Throws `InputError` if that is ruled out.
  Chain(Objective log_density, std::span<const double> start, const SamplerOptions& options,
        std::size_t number = 0);
  Chain(Chain&&) noexcept;
  Chain& operator=(Chain&&) noexcept;
  ~Chain();

  /// The share of the warm-up that is done, from 0 to 1.
  double warmth() const;
  /// One iteration of the warm-up, unless that is done.
  void warm_up();
  /// Finishes the warm-up first.
  Draw draw();

  /// From these numbers, a chain that was made in the same way goes on exactly as this one would.
  std::vector<double> save() const;
  /// Throws `InputError` if they are too few or too many.
  void restore(std::span<const double> saved);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The draws of each chain. They do not depend on `threads`, of which zero means one per core.
std::vector<std::vector<Draw>> sample(const Objective& log_density, std::span<const double> start,
                                      const SamplerOptions& options = {}, int threads = 1);

/// What does not exist, such as the R-hat of a constant, is NaN.
struct Summary {
  double mean;
  double sd;
  double q025;
  double q975;
  /// The bulk effective sample size and the split R-hat, both from ranks (Vehtari et al. 2021).
  double ess;
  double r_hat;
};

/// From the draws of one number in each chain. Diagnostics leave out chains of under 8 draws, and
/// take as many of each one's last draws as the shortest has.
Summary summarize(const std::vector<std::vector<double>>& chains);

}  // namespace felsen
#pragma GCC visibility pop
