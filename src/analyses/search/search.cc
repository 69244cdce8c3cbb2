#include "felsen/search.h"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "src/analyses/branch_support/interchanges.h"
#include "src/analyses/fit/rough_fit.h"
#include "src/analyses/monitoring.h"
#include "src/analyses/resampling.h"
#include "src/analyses/search/model_choice.h"
#include "src/analyses/search/state.h"
#include "src/likelihood/reversible.h"
#include "src/likelihood/whole_likelihood.h"
#include "src/phylo/pattern_data.h"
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
    if (partition.model.is_to_be_chosen() &&
        !(model.values.empty() && model.fixed.empty() && partition.linked.empty())) {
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
      std::vector<ModelTrial> own = try_models(partitions[i].patterns, tree, options_, monitor_);
      models.push_back(own[0].model);
      for (ModelTrial& trial : own) trial.partition = i;
      all.insert(all.end(), own.begin(), own.end());
    }
    if (!is_cancelled(monitor_)) trials_ = std::move(all);
    return models;
  }

  /// Each of the tasks gives a climb, on some thread of some process. All processes get them all.
  /// There are none if it is cancelled.
  std::vector<Climb> in_parallel(std::size_t count, const std::function<Climb(std::size_t)>& task) {
    const ProcessGroup& processes = options_.processes;
    std::vector<std::optional<Climb>> own((count + processes.size - 1 - processes.rank) /
                                          processes.size);
    const auto work = [&] {
      threads_.for_each(own.size(),
                        [&](std::size_t i) { own[i] = task(i * processes.size + processes.rank); });
    };
    if (!unless_cancelled(monitor_, processes, work)) return {};
    SearchState share;
    for (std::optional<Climb>& climb : own) share.starts.push_back(std::move(climb).value());
    std::vector<SearchState> shares;
    for (const std::string& text : processes.gather(to_text(share, names()))) {
      shares.push_back(parse_state(text, names(), share.fingerprint));
    }
    std::vector<Climb> all;
    for (std::size_t i = 0; i < count; ++i) {
      all.push_back(std::move(shares[i % processes.size].starts[i / processes.size]));
    }
    return all;
  }

  void climb() {
    const Likelihood likelihood = likelihood_of(taxa_.moved(), state_.models);
    const auto is_done = [](const Climb& climb) { return climb.stage == Climb::kDone; };
    while (state_.starts.size() < options_.starts || !std::ranges::all_of(state_.starts, is_done)) {
      const std::size_t rounds = std::ranges::max(state_.starts, {}, &Climb::rounds).rounds;
      show_progress(monitor_, rounds == 0 ? "round 1"
                                          : fmt::format("round {}: {:.3f}", rounds + 1,
                                                        best().log_likelihood));
      std::vector<Climb> next = in_parallel(options_.starts, [&](std::size_t i) {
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

  /// It ends where moves gain no more, without kicks.
  Climb replicate(std::size_t number, const Resampler& resampler,
                  const std::vector<std::string>& models) const {
    const std::uint64_t seed = seed_of(kOfReplicates, number);
    Random random{seed, 0};
    const Eigen::VectorXd weights = resampler.draw(random);
    std::vector<Partition> partitions = taxa_.moved();
    for (std::size_t first = 0; Partition & partition : partitions) {
      const std::span own(weights.data() + first, partition.patterns.size());
      first += own.size();
      partition.patterns = reweighted(partition.patterns, own);
    }
    const Likelihood likelihood = likelihood_of(std::move(partitions), models);
    Climb climb = first_tree(likelihood.partitions(), taxa_.constraints(), seed);
    while (climb.stage < Climb::kKicks) {
      climb = after_round(climb, {likelihood, options_.model, taxa_.constraints(), seed});
    }
    return {climb.tree};
  }

  std::vector<Tree> bootstrap(const std::vector<std::string>& models) {
    const Resampler resampler(taxa_.moved());
    std::vector<Climb>& done = state_.replicates;
    while (done.size() < options_.bootstrap) {
      show_progress(monitor_, "bootstrap",
                    static_cast<double>(done.size()) / static_cast<double>(options_.bootstrap));
      const std::size_t count = std::min(2 * threads_.count() * options_.processes.size,
                                         options_.bootstrap - done.size());
      const std::vector<Climb> more = in_parallel(count, [&](std::size_t i) {
        return at_place("a replicate of the bootstrap",
                        [&] { return replicate(done.size() + i, resampler, models); });
      });
      if (more.empty()) {
        tell(monitor_.warn, "the bootstrap has only {} replicates", done.size());
        break;
      }
      done.insert(done.end(), more.begin(), more.end());
      save();
    }
    std::vector<Tree> trees;
    for (const Climb& own : done | std::views::take(options_.bootstrap))
      trees.push_back(taxa_.completed(own.tree));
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

    found.replicates = bootstrap(models);
    BranchSupport counted = count_branches(found.fit.tree, found.replicates);
    const std::vector<bool> is_arbitrary = taxa_.parts_copies(found.fit.tree);
    for (std::size_t i = 0; i < counted.bootstrap.size(); ++i) {
      if (is_arbitrary[i]) counted.bootstrap[i] = counted.transfer[i] = std::nan("");
    }
    found.fit.support.bootstrap = std::move(counted.bootstrap);
    found.fit.support.transfer = std::move(counted.transfer);
    if (!found.replicates.empty()) found.fit.tree = found.fit.support.labelled(found.fit.tree);
    return found;
  }

  const SearchOptions& options_;
  const Monitor& monitor_;
  const Threads threads_{options_.engine.threads};
  const Taxa taxa_;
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
