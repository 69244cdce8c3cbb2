#include <chrono>
#include <cmath>
#include <random>

#include "src/job/pages.h"
#include "src/job/results.h"
#include "src/job/summary_tree.h"
#include "src/job/trace_files.h"
#include "src/posterior/conventions.h"
#include "src/posterior/start.h"
#include "src/support/strings.h"
#include "src/support/threads.h"

namespace felsen::job {
namespace {

/// The chains advance this far side by side, and then their draws are written.
constexpr int kIterationsPerTurn = 10;
constexpr std::chrono::seconds kTimeBetweenStates{2};
constexpr double kLargestRHat = 1.01;
constexpr double kSmallestEssPerChain = 100;

/// Free heights need a proper prior.
Assumptions with_tree_prior(Assumptions assumptions) {
  if (assumptions.clock != Clock::kNone && !assumptions.tree_prior &&
      std::ranges::count(assumptions.fixed, "heights") == 0 &&
      std::ranges::none_of(assumptions.priors,
                           [](const auto& prior) { return prior.first == "heights"; })) {
    assumptions.tree_prior.emplace();
  }
  return assumptions;
}

std::uint64_t drawn_seed(const Team& team) {
  return std::stoull(team.gather(std::to_string(std::random_device()()))[0]);
}

class Run {
 public:
  Run(const Posterior& posterior, const SamplerOptions& options, const Job& job,
      const Console& console)
      : posterior_(posterior),
        console_(console),
        threads_(console.team.size > 1 ? 1 : job.options.threads),
        coordinates_(posterior, Purpose::kSampling),
        draws_(posterior, options) {
    const Objective density = std::bind_front(&Coordinates::log_density, &coordinates_);
    for (std::size_t number = 0; number < options.chains; ++number) {
      chains_.emplace_back(density, coordinates_.start(), options, number);
    }
    std::vector<double> gradient(coordinates_.start().size());
    identity_ = {options, density(coordinates_.start(), gradient)};
  }

  void resume(const Files& files) { TraceFiles::restore(files, identity_, chains_, draws_); }

  const Draws& finish(const Files& files) {
    std::optional<TraceFiles> traces;
    if (files.is_written_here()) traces.emplace(files, posterior_, draws_).save(identity_, chains_);
    auto saved = std::chrono::steady_clock::now();
    while (show_progress() < 1 && !console_.is_interrupted()) {
      threads_.for_each(chains_.size(), [&](std::size_t chain) { take_turn(chain); });
      if (!traces) continue;
      traces->catch_up();
      if (std::chrono::steady_clock::now() - saved < kTimeBetweenStates) continue;
      traces->save(identity_, chains_);
      saved = std::chrono::steady_clock::now();
    }
    if (traces) traces->save(identity_, chains_);
    return draws_;
  }

 private:
  void take_turn(std::size_t number) {
    Chain& chain = chains_[number];
    for (int i = 0; i < kIterationsPerTurn && !console_.is_interrupted(); ++i) {
      if (chain.warmth() < 1) {
        chain.warm_up();
      } else if (draws_.rows(number).size() < identity_.options.draws) {
        draws_.add(number, coordinates_, chain.draw());
      }
    }
  }

  /// Returns the share of the draws that the slowest chain has.
  double show_progress() const {
    double warmth = 1;
    double drawn = 1;
    for (std::size_t number = 0; number < chains_.size(); ++number) {
      warmth = std::min(warmth, chains_[number].warmth());
      drawn = std::min(drawn, static_cast<double>(draws_.rows(number).size()) /
                                  static_cast<double>(identity_.options.draws));
    }
    console_.show_progress(warmth < 1 ? "warm-up" : "drawing", warmth < 1 ? warmth : drawn);
    return drawn;
  }

  const Posterior& posterior_;
  const Console& console_;
  /// A team's chains run in turn, since every gradient is a reduction.
  const Threads threads_;
  const Coordinates coordinates_;
  Draws draws_;
  std::vector<Chain> chains_;
  RunIdentity identity_;
};

/// Says what is wrong with the draws, if anything.
std::vector<std::string> diagnose(const Draws& draws, const Sampled& sampled) {
  std::vector<std::string> unmixed;
  std::vector<std::string> few;
  // The draws of one approximation are independent.
  const bool can_disagree = sampled.options.method != Method::kAdvi || draws.chain_count() > 1;
  const double least = kSmallestEssPerChain * static_cast<double>(draws.chain_count());
  for (std::size_t i = draws.first_entry_column(); i + 1 < draws.labels().size(); ++i) {
    const Summary& summary = sampled.summaries[i];
    if (can_disagree && summary.r_hat > kLargestRHat) unmixed.push_back(draws.labels()[i]);
    if (!(summary.ess >= least) && summary.sd != 0) few.push_back(draws.labels()[i]);
  }
  std::vector<std::string> faults;
  if (!unmixed.empty()) {
    faults.push_back(fmt::format("R-hat is above {} for {}; the chains need more warmup or draws",
                                 kLargestRHat, shown_list(unmixed)));
  }
  if (!few.empty()) {
    faults.push_back(
        fmt::format("ESS is below {} for {}; take more draws", least, shown_list(few)));
  }
  if (sampled.divergences.value_or(0) > 0) {
    faults.push_back(fmt::format(
        "{} of {} draws diverged, so the summary may be biased; raise sampler.target_acceptance, "
        "or use narrower priors",
        *sampled.divergences, draws.total()));
  }
  return faults;
}

void summarize_draws(const Draws& draws, Sampled& sampled, const Warn& warn) {
  std::vector<double> means;
  for (std::size_t i = 0; i < draws.labels().size(); ++i) {
    sampled.summaries.push_back(summarize(draws.column(i)));
    means.push_back(sampled.summaries.back().mean);
  }
  if (draws.total() == 0) return;
  sampled.means = draws.parameters(means);
  if (sampled.options.method == Method::kAdvi) {
    sampled.elbo = means.back();
  } else {
    sampled.divergences = std::llround(means.back() * static_cast<double>(draws.total()));
  }
  for (const std::string& fault : diagnose(draws, sampled)) {
    tell(warn, "{}", fault);
    sampled.notes.push_back(fault + ".");
  }
}

std::string sample_tree(const Task& task, const Job& job, const Console& console) {
  const Files files(job, task);
  Posterior posterior(task.data, task.tree, with_tree_prior(job.assumptions),
                      load_dates(job, task.tree, console.warn));
  Sampled sampled{job.sampler};
  std::vector<std::string> suffixes = TraceFiles::suffixes(job.sampler.chains);
  suffixes.insert(suffixes.end(), {".summary.tree", ".html"});
  // Of many trees, those that the earlier run did not reach start afresh.
  const bool resumes =
      job.files.resumes && (!task.is_one_of_many || std::filesystem::exists(files.path(".state")));
  sampled.options.seed = job.seed  ? *job.seed
                         : resumes ? TraceFiles::stored_seed(files)
                                   : drawn_seed(console.team);
  if (files) files.claim(suffixes, job.files.may_overwrite || resumes);

  hold_undetermined(posterior, console.warn);
  console.show_progress("finding a start", -1);
  sampled.root_to_tip = choose_start(posterior, console.warn);
  sampled.notes = hold_units(posterior);
  sampled.priors = job.assumptions.priors;
  std::ranges::move(add_default_priors(posterior), std::back_inserter(sampled.priors));
  Run run(posterior, sampled.options, job, console);
  if (resumes) run.resume(files);
  const Draws& draws = run.finish(files);
  if (console.is_interrupted()) {
    tell(console.warn, "interrupted after {} draws{}", draws.total(),
         files ? "; --resume goes on from them" : "");
    sampled.notes.emplace_back("The run was interrupted.");
  }

  summarize_draws(draws, sampled, console.warn);
  if (files && sampled.means) {
    files.write(".summary.tree", summary_tree(posterior, draws, *sampled.means, sampled.summaries));
    files.write(".html", sample_page(job, posterior, draws, sampled));
  }
  return to_json(task.index, posterior, draws, sampled, console.is_terminal);
}

}  // namespace

bool sample(const Job& job, const Console& console) {
  TreeWalk walk(job, console, {});
  return walk.attempt_each(
      [&](const Task& task) { walk.console().write(sample_tree(task, job, walk.console())); });
}

}  // namespace felsen::job
