#include "felsen/search.h"

#include <algorithm>
#include <ranges>

#include "src/analyses/branch_support/interchanges.h"
#include "src/analyses/monitoring.h"
#include "src/analyses/posterior/joint_model.h"
#include "src/analyses/search/bootstrap.h"
#include "src/analyses/search/model_choice.h"
#include "src/analyses/search/state.h"
#include "src/analyses/search/workers.h"
#include "src/likelihood/reversible.h"
#include "src/likelihood/whole_likelihood.h"
#include "src/support/fail.h"

namespace felsen {
namespace {

enum Stream : std::uint8_t { kOfStarts, kOfReplicates };

void require_suitable(const std::vector<Partition>& partitions, const SearchOptions& options) {
  if (options.starts < 1) fail("a search needs a start");
  const PosteriorOptions& model = options.model;
  if (model.clock || model.tree_prior || !model.priors.empty() || !model.calibrations.empty()) {
    fail("a search takes no clock and no priors; fit or sample the tree that it finds");
  }
  const std::string lengths = declare_branch_lengths({}).name;
  const auto is_length = [&](const std::string& label) { return label.starts_with(lengths); };
  if (model.values.contains(lengths) || std::ranges::any_of(model.fixed, is_length)) {
    fail("a search changes the branches, so their lengths can be neither given nor fixed");
  }
  for (const Partition& partition : partitions) {
    const Model& own = partition.model;
    if (!own.is_to_be_chosen()) continue;
    const Model bare{.substitution = own.substitution,
                     .has_lewis_correction = own.has_lewis_correction};
    if (own.name() != bare.name() || !own.values.empty()) {
      fail("the model auto goes with nothing but Lewis's correction");
    }
    if (!model.values.empty() || !model.fixed.empty() || !partition.linked.empty()) {
      fail("parameters can be given, fixed or linked only if the model is given");
    }
  }
}

class Searcher {
 public:
  Searcher(const std::vector<Partition>& partitions, const SearchOptions& options,
           const Monitor& monitor)
      : options_(options), monitor_(monitor), taxa_(partitions, options, monitor.warn) {
    state_ = {options.seed.value_or(0), fingerprint_of(taxa_, options.model)};
    if (options.resume_from.empty()) return;
    state_ = parse_state(options.resume_from, names(), state_.fingerprint);
    if (options.seed.value_or(state_.seed) != state_.seed) {
      fail("the stored search has the seed {}, not {}", state_.seed, options.seed.value());
    }
    if (state_.starts.size() > options.starts ||
        (state_.starts.size() < options.starts &&
         (state_.has_chosen_again || !state_.replicates.empty()))) {
      fail("the stored search has {} starts, not {}", state_.starts.size(), options.starts);
    }
  }

  Search run() {
    std::vector<std::string> models = state_.models;
    if (state_.starts.empty()) {
      if (!chooses_models()) likelihood_of(taxa_.moved(), {});  // Faults show before the work.
      show_progress(monitor_, "building a tree by parsimony");
      state_.starts.push_back(
          first_tree(taxa_.moved(), taxa_.start_constraints(), seed_of(kOfStarts, 0)));
      models = state_.models = choose_models(taxa_.moved(), state_.starts[0].tree);
      save();
    }
    climb();
    while (!is_cancelled(monitor_)) {
      models = choose_models(taxa_.all(), taxa_.completed(best().tree));
      if (models == state_.models || state_.has_chosen_again || is_cancelled(monitor_)) break;
      state_.models = models;
      state_.has_chosen_again = true;
      for (Climb& own : state_.starts) own = {own.tree};
      climb();
    }
    return finish(is_cancelled(monitor_) ? state_.models : models);
  }

 private:
  const std::vector<std::string>& names() const { return taxa_.moved()[0].patterns.taxa(); }
  std::uint64_t seed_of(Stream stream, std::size_t number) const {
    return Random{state_.seed, stream, number}.bits();
  }
  bool chooses_models() const {
    return std::ranges::any_of(taxa_.all(), &Model::is_to_be_chosen, &Partition::model);
  }
  const Climb& best() const {
    return *std::ranges::max_element(state_.starts, {}, [](const Climb& climb) {
      return std::pair(climb.rounds > 0, climb.log_likelihood);
    });
  }

  /// What is interrupted is not worth going on from.
  void save() const {
    if (options_.save && !is_cancelled(monitor_)) options_.save(to_text(state_, names()));
  }

  Likelihood likelihood_of(std::vector<Partition> partitions,
                           const std::vector<std::string>& models,
                           const ProcessGroup& processes = {}) const {
    for (std::size_t chosen = 0; Partition & partition : partitions) {
      if (partition.model.is_to_be_chosen()) partition.model = Model::parse(models.at(chosen++));
    }
    Likelihood likelihood(partitions, options_.engine, {}, processes);
    if (WholeLikelihood::of(likelihood)->uses_marks()) {
      fail("a model with marked branches needs a given tree; search under one without them first");
    }
    if (options_.fit.support) require_testable(likelihood);
    return likelihood;
  }

  std::vector<std::string> choose_models(const std::vector<Partition>& partitions,
                                         const Tree& tree) {
    std::vector<std::string> models;
    std::vector<ModelTrial> all;
    for (std::size_t i = 0; i < partitions.size(); ++i) {
      if (!partitions[i].model.is_to_be_chosen()) continue;
      std::vector<ModelTrial> own = try_models(partitions[i], tree, options_, monitor_);
      models.push_back(own[0].model);
      for (ModelTrial& trial : own) trial.partition = i;
      all.insert(all.end(), own.begin(), own.end());
    }
    if (!is_cancelled(monitor_)) trials_ = std::move(all);
    return models;
  }

  void climb() {
    const Likelihood likelihood = likelihood_of(taxa_.moved(), state_.models);
    const auto is_done = [](const Climb& climb) { return climb.stage == Climb::kDone; };
    while (state_.starts.size() < options_.starts || !std::ranges::all_of(state_.starts, is_done)) {
      const std::size_t rounds = std::ranges::max(state_.starts, {}, &Climb::rounds).rounds;
      show_progress(monitor_, rounds == 0 ? "round 1"
                                          : fmt::format("round {}: {:.3f}", rounds + 1,
                                                        best().log_likelihood));
      std::vector<Climb> next = workers_.run(options_.starts, [&](std::size_t i) {
        const std::uint64_t seed = seed_of(kOfStarts, i);
        const Climb own = i < state_.starts.size()
                              ? state_.starts[i]
                              : first_tree(taxa_.moved(), taxa_.start_constraints(), seed);
        return is_done(own)
                   ? own
                   : after_round(own, {likelihood, options_.model, taxa_.constraints(), seed});
      });
      if (next.empty()) return;
      state_.starts = std::move(next);
      save();
    }
  }

  std::vector<Tree> bootstrap(const std::vector<std::string>& models, double sites) {
    const Likelihood likelihood = likelihood_of(taxa_.moved(), models);
    const Resampler resampler(taxa_.moved());
    std::vector<Climb>& done = state_.replicates;
    const auto replicate = [&](std::size_t i) {
      const std::uint64_t seed = seed_of(kOfReplicates, done.size() + i);
      return Climb{
          bootstrap_tree({likelihood, options_.model, taxa_.constraints(), seed}, resampler)};
    };
    while (done.size() < options_.bootstrap) {
      show_progress(monitor_, "bootstrap",
                    static_cast<double>(done.size()) / static_cast<double>(options_.bootstrap));
      const std::vector<Climb> more =
          workers_.run(std::min(2 * workers_.count(), options_.bootstrap - done.size()), replicate);
      if (more.empty()) {
        tell(monitor_.warn, "the bootstrap has only {} replicates", done.size());
        break;
      }
      done.insert(done.end(), more.begin(), more.end());
      save();
    }
    // Copies are a clade where their branch has a fair part of one change.
    std::vector<Tree> trees;
    for (const Climb& own : done | std::views::take(options_.bootstrap)) {
      trees.push_back(taxa_.with_copies(own.tree, 0.1 / sites));
    }
    return trees;
  }

  Search finish(const std::vector<std::string>& models) {
    const Likelihood likelihood = likelihood_of(taxa_.all(), models, options_.processes);
    if (!is_reversible(likelihood)) {
      tell(monitor_.warn,
           "the model is not reversible: moves were ranked as if it were, and the root was not "
           "sought");
    }
    FitOptions last = options_.fit;
    last.seed = state_.seed;
    const PosteriorOptions start =
        models == state_.models ? starting_at(best(), likelihood, options_.model) : options_.model;
    Search found{
        fit(likelihood, taxa_.completed(best().tree, monitor_.warn), start, last, monitor_),
        state_.seed,
        {},
        trials_};
    for (std::size_t i = 0; i < taxa_.all().size(); ++i) {
      if (taxa_.all()[i].model.is_to_be_chosen()) found.chosen.push_back(i);
    }
    for (const Climb& own : state_.starts) {
      if (own.rounds > 0) found.start_log_likelihoods.push_back(own.log_likelihood);
    }
    if (options_.bootstrap == 0) return found;

    found.replicates = bootstrap(models, JointModel::of(found.fit.posterior).site_count());
    BranchSupport counted = count_branches(found.fit.tree, found.replicates);
    found.fit.support.bootstrap = std::move(counted.bootstrap);
    found.fit.support.transfer = std::move(counted.transfer);
    if (!found.replicates.empty()) found.fit.tree = found.fit.support.labelled(found.fit.tree);
    return found;
  }

  const SearchOptions& options_;
  const Monitor& monitor_;
  const Taxa taxa_;
  const Workers workers_{Threads(options_.engine.threads), options_.processes, names(), monitor_};
  SearchState state_;
  std::vector<ModelTrial> trials_;
};

}  // namespace

Search search(const std::vector<Partition>& partitions, const SearchOptions& options,
              const Monitor& monitor) {
  require_suitable(partitions, options);
  return Searcher(partitions, options, monitor).run();
}

Search search(const Alignment& alignment, const Model& model, const SearchOptions& options,
              const Monitor& monitor) {
  alignment.validate();
  return search(make_partitions(alignment, alignment.names(), {{.model = model}}, monitor.warn),
                options, monitor);
}

}  // namespace felsen
