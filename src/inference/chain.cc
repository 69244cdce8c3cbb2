#include "src/inference/sampler.h"
#include "src/support/fail.h"
#include "src/support/limits.h"
#include "src/support/threads.h"

namespace felsen {
namespace {

using inference::Point;
using inference::Vector;

/// Chains start apart, so that their agreement means something.
Point scattered_start(const Objective& density, std::span<const double> start, Random random) {
  Vector offsets(start.size());
  for (double& offset : offsets) offset = 2 * random.uniform() - 1;
  for (const double spread : {0.3, 0.03, 0.003, 0.0}) {
    Point point(Vector(start.data(), start.size()) + spread * offsets);
    point.evaluate(density);
    if (std::isfinite(point.log_density)) return point;
  }
  // If the density refuses the start, it can say why.
  density(start, inference::view(offsets));
  fail("the density is zero, or not finite, where sampling starts");
}

}  // namespace

const std::vector<std::string>& method_names() {
  static const std::vector<std::string> kNames = {"nuts", "hmc", "advi"};
  return kNames;
}

struct Chain::State {
  Random next_stream() { return {seed, number, static_cast<std::uint64_t>(++iterations)}; }

  std::vector<std::span<double>> numbers() {
    std::vector<std::span<double>> all = sampler->state();
    all.push_back(inference::view(iterations));
    return all;
  }

  std::uint64_t seed;
  std::uint64_t number;
  std::unique_ptr<inference::Sampler> sampler;
  double iterations = 0;
};

Chain::Chain(Objective log_density, std::span<const double> start, const SamplerOptions& options,
             std::size_t number) {
  if (start.empty()) fail("there is nothing to sample: no parameter is free");
  if (!(options.target_acceptance > 0 && options.target_acceptance < 1)) {
    fail("target_acceptance must be between 0 and 1, and is {}", options.target_acceptance);
  }
  if (options.max_depth < 1 || options.max_depth > limits::kPathDepth) {
    fail("max_depth must be from 1 to {}, and is {}", limits::kPathDepth, options.max_depth);
  }
  Point point = scattered_start(log_density, start, {options.seed, number, 0});
  state_ = std::make_unique<State>(
      State{options.seed, number,
            options.method == Method::kAdvi
                ? inference::make_advi(std::move(log_density), point, options)
                : inference::make_hamiltonian(std::move(log_density), std::move(point), options)});
}

Chain::Chain(Chain&&) noexcept = default;
Chain& Chain::operator=(Chain&&) noexcept = default;
Chain::~Chain() = default;

double Chain::warmth() const { return state_->sampler->warmth(); }

void Chain::warm_up() {
  if (warmth() >= 1) return;
  Random random = state_->next_stream();
  state_->sampler->warm_up(random);
}

Draw Chain::draw() {
  while (warmth() < 1) warm_up();
  Random random = state_->next_stream();
  return state_->sampler->draw(random);
}

std::vector<double> Chain::save() const {
  std::vector<double> saved;
  for (const std::span<double> part : state_->numbers()) {
    saved.insert(saved.end(), part.begin(), part.end());
  }
  return saved;
}

void Chain::restore(std::span<const double> saved) {
  if (const std::size_t size = save().size(); saved.size() != size) {
    fail("this chain's state has {} numbers, not {}", size, saved.size());
  }
  for (const std::span<double> part : state_->numbers()) {
    std::ranges::copy(saved.first(part.size()), part.begin());
    saved = saved.subspan(part.size());
  }
}

std::vector<std::vector<Draw>> sample(const Objective& log_density, std::span<const double> start,
                                      const SamplerOptions& options, int threads) {
  std::vector<std::vector<Draw>> draws(options.chains);
  Threads(threads).for_each(options.chains, [&](std::size_t number) {
    Chain chain(log_density, start, options, number);
    while (draws[number].size() < options.draws) draws[number].push_back(chain.draw());
  });
  return draws;
}

}  // namespace felsen
