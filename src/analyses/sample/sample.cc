#include "felsen/sample.h"

#include <algorithm>
#include <cmath>

#include "src/analyses/fit/start.h"
#include "src/analyses/monitoring.h"
#include "src/analyses/posterior/coordinates.h"
#include "src/analyses/posterior/identifiability.h"
#include "src/analyses/sample/default_priors.h"
#include "src/analyses/sample/draws.h"
#include "src/support/fail.h"
#include "src/support/threads.h"

namespace felsen {
namespace {

/// The chains advance this far side by side, and then the observer sees their draws.
constexpr int kIterationsPerTurn = 10;

void require_same_run(const Checkpoint& stored, const Checkpoint& run) {
  const auto require = [](bool is_same, std::string_view what) {
    if (!is_same) fail("it is of a run with other {}; only draws and threads may change", what);
  };
  require(stored.options.seed == run.options.seed, "seed");
  require(stored.options.method == run.options.method, "method");
  require(stored.states.size() == run.options.chains &&
              stored.draws.chains.size() == run.options.chains,
          "chains");
  require(stored.options.warmup == run.options.warmup, "warmup");
  require(stored.options.target_acceptance == run.options.target_acceptance, "target_acceptance");
  require(stored.options.max_depth == run.options.max_depth, "max_depth");
  require(std::abs(stored.start_density - run.start_density) <=
              1e-8 * (1 + std::abs(run.start_density)),
          "data, tree, model or priors");
  for (const auto& rows : stored.draws.chains) {
    for (const auto& row : rows) require(row.size() == run.draws.labels.size(), "parameters");
  }
}

/// The chains, which add their draws to a sample.
class Run {
 public:
  Run(Sample& sampled, const Monitor& monitor)
      : sampled_(sampled),
        monitor_(monitor),
        coordinates_(JointModel::of(sampled.posterior), Purpose::kSampling) {
    const Objective& density = coordinates_.log_density();
    for (std::size_t number = 0; number < sampled.options.chains; ++number) {
      chains_.emplace_back(density, coordinates_.start(), sampled.options, number);
    }
    std::vector<double> gradient(coordinates_.start().size());
    sampled.start_density = density(coordinates_.start(), gradient);
  }

  void resume(const Checkpoint& stored) {
    require_same_run(stored, sampled_);
    for (std::size_t i = 0; i < chains_.size(); ++i) chains_[i].restore(stored.states[i]);
    sampled_.draws.chains = stored.draws.chains;
  }

  void finish(const std::function<void(const Sample&)>& observe) {
    // Every gradient is an exchange among the processes, so with several the chains run in turn.
    const Likelihood& likelihood = sampled_.posterior.likelihood();
    const Threads threads(likelihood.processes().size > 1 ? 1 : likelihood.options().threads);
    for (;;) {
      sampled_.states.clear();
      for (const Chain& chain : chains_) sampled_.states.push_back(chain.save());
      if (observe) observe(sampled_);
      if (report_progress() >= 1 || is_cancelled(monitor_)) return;
      threads.for_each(chains_.size(), [&](std::size_t chain) { take_turn(chain); });
    }
  }

 private:
  void take_turn(std::size_t number) {
    Chain& chain = chains_[number];
    auto& rows = sampled_.draws.chains[number];
    const auto iterate = [&] {
      if (chain.warmth() < 1) {
        chain.warm_up();
      } else if (rows.size() < sampled_.options.draws) {
        rows.push_back(row_of(chain.draw(), coordinates_, sampled_.options.method));
      }
    };
    for (int i = 0; i < kIterationsPerTurn; ++i) {
      const std::vector<double> before = chain.save();
      if (unless_cancelled(monitor_, sampled_.posterior.likelihood().processes(), iterate))
        continue;
      chain.restore(before);
      return;
    }
  }

  /// Returns the share of the draws that the slowest chain has.
  double report_progress() const {
    double warmth = 1;
    double drawn = 1;
    for (std::size_t number = 0; number < chains_.size(); ++number) {
      warmth = std::min(warmth, chains_[number].warmth());
      drawn = std::min(drawn, static_cast<double>(sampled_.draws.chains[number].size()) /
                                  static_cast<double>(sampled_.options.draws));
    }
    show_progress(monitor_, warmth < 1 ? "warm-up" : "drawing", warmth < 1 ? warmth : drawn);
    return drawn;
  }

  Sample& sampled_;
  const Monitor& monitor_;
  const Coordinates coordinates_;
  std::vector<Chain> chains_;
};

}  // namespace

Sample sample(const Likelihood& likelihood, const Tree& tree, const PosteriorOptions& model,
              const SampleOptions& options, const Monitor& monitor) {
  JointModel joint(likelihood, tree, with_default_tree_prior(model));
  hold_undetermined(joint, monitor.warn);
  if (joint.has_tree_prior() && joint.time_model->tree_density().continuous_around &&
      joint.heights().is_free()) {
    tell(monitor.warn,
         "the density of {} jumps at the points of its grid, which a sampler cannot follow; use "
         "skyglide",
         joint.time_model->tree_prior()->name);
  }
  show_progress(monitor, "finding a start");
  std::optional<RootToTip> root_to_tip = choose_start(joint, monitor);
  std::vector<std::string> notes = hold_units(joint);
  std::vector<std::pair<std::string, Distribution>> priors = model.priors;
  std::ranges::move(add_default_priors(joint), std::back_inserter(priors));

  Checkpoint start{.options = options.sampler, .draws = empty_draws(joint, options.sampler)};
  Sample sampled{std::move(start), std::move(joint).finish(), std::move(priors), std::move(notes),
                 std::move(root_to_tip)};
  Run run(sampled, monitor);
  if (const auto& stored = options.resume_from)
    at_place(stored->source, [&] { run.resume(*stored); });
  run.finish(options.observe);

  if (is_cancelled(monitor)) sampled.notes.emplace_back("The run was interrupted.");
  summarize_draws(sampled, monitor.warn);
  return sampled;
}

}  // namespace felsen
