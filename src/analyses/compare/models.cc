// Fitting a list of models, the small ones first, and testing those that are nested.
#include <algorithm>
#include <boost/math/special_functions/gamma.hpp>
#include <numeric>
#include <optional>

#include "felsen/compare.h"
#include "src/analyses/compare/nesting.h"
#include "src/analyses/fit/criteria.h"
#include "src/analyses/fit/rough_fit.h"
#include "src/analyses/monitoring.h"
#include "src/analyses/posterior/identifiability.h"
#include "src/support/fail.h"

namespace felsen {
namespace {

/// A gain that may be no more than the optimiser's leavings.
constexpr double kNoGain = 0.01;

/// Without what concerns parameters that only the other models have.
PosteriorOptions suited_to(const Likelihood& own, std::span<const Likelihood> all,
                           PosteriorOptions options) {
  const auto is_foreign = [&](const std::string& label) {
    const auto has_it = [name = label.substr(0, label.find('['))](const Likelihood& likelihood) {
      return likelihood.model_parameters().find(name) != nullptr;
    };
    return !has_it(own) && std::ranges::any_of(all, has_it);
  };
  const auto is_of_foreign = [&](const auto& entry) { return is_foreign(entry.first); };
  std::erase_if(options.fixed, is_foreign);
  std::erase_if(options.values, is_of_foreign);
  std::erase_if(options.priors, is_of_foreign);
  return options;
}

/// What is fixed keeps its value.
Fit fit_from(const Fit& null, const Likelihood& likelihood, const PosteriorOptions& own,
             const FitOptions& options, const Monitor& monitor) {
  PosteriorOptions start =
      starting_from(embedded(null.posterior.likelihood(), null.parameters, likelihood), likelihood,
                    starting_from(null.parameters, likelihood, own));
  for (const std::string& label : own.fixed) {
    const std::string name = label.substr(0, label.find('['));
    start.values.erase(name);
    if (const auto given = own.values.find(name); given != own.values.end()) {
      start.values.insert(*given);
    }
  }
  return fit(likelihood, null.posterior.tree().with_lengths(null.tree.lengths()), start, options,
             monitor);
}

void warn_unless_comparable(std::span<const Likelihood> models, const Warn& warn) {
  const auto are_alike = [](const Partition& a, const Partition& b) {
    return a.patterns.alphabet().states() == b.patterns.alphabet().states() &&
           a.patterns.weights() == b.patterns.weights() &&
           a.model.has_lewis_correction == b.model.has_lewis_correction &&
           a.model.constant_sites == b.model.constant_sites;
  };
  for (std::size_t i = 1; i < models.size(); ++i) {
    if (std::ranges::equal(models[0].partitions(), models[i].partitions(), are_alike)) continue;
    tell(warn,
         "models 0 and {} differ in their sites, their states or their correction for constant "
         "sites, so their criteria may not be comparable",
         i);
  }
}

}  // namespace

std::vector<ComparedModel> compare_models(std::span<const Likelihood> models, const Tree& tree,
                                          const PosteriorOptions& shared, const FitOptions& options,
                                          const Monitor& monitor) {
  warn_unless_comparable(models, monitor.warn);
  std::vector<PosteriorOptions> own;
  std::vector<int> counts;
  std::vector<std::vector<Partition>> held;
  for (std::size_t i = 0; i < models.size(); ++i) {
    own.push_back(suited_to(models[i], models, shared));
    at_place(fmt::format("model {}", i), [&] {
      JointModel joint(models[i], tree, own[i]);
      hold_undetermined(joint, {});
      held.push_back(as_held(joint));
      counts.push_back(count_free_parameters(joint));
    });
  }
  std::vector<std::size_t> order(models.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return counts[i]; });

  std::vector<std::optional<ComparedModel>> done(models.size());
  for (const std::size_t i : order) {
    std::vector<std::size_t> nulls;
    for (std::size_t j = 0; j < models.size(); ++j) {
      if (counts[j] < counts[i] && is_nested(held[j], held[i])) nulls.push_back(j);
    }
    const auto value_of = [&](std::size_t j) { return done[j].value().fit.log_likelihood; };
    const Monitor named = with_prefix(monitor, fmt::format("model {}", i));
    std::optional<Fit> fitted;
    double needed = kInfinity;
    if (!nulls.empty()) {
      const std::size_t best = std::ranges::max(nulls, {}, value_of);
      fitted = fit_from(done[best].value().fit, models[i], own[i], options, named);
      needed = value_of(best) + kNoGain;
    }
    // The small model's optimum may be a lesser peak of the large one.
    if (!fitted || fitted->log_likelihood < needed) {
      Fit afresh = fit(models[i], tree, own[i], options, named);
      if (!fitted || afresh.log_likelihood > fitted->log_likelihood) fitted = std::move(afresh);
    }

    ComparedModel& compared = done[i].emplace(*std::move(fitted));
    if (!nulls.empty() && is_cancelled(monitor)) {
      tell(named.warn, "it is not tested, since its fit was interrupted");
      continue;
    }
    for (const std::size_t j : nulls) {
      const double gain = value_of(i) - value_of(j);
      if (gain < -kNoGain) tell(named.warn, "it ends {:.3g} below model {}, its null", -gain, j);
      const int degrees = counts[i] - counts[j];
      compared.tests.push_back(
          {j, degrees, boost::math::gamma_q(degrees / 2.0, std::max(gain, 0.0))});
    }
  }
  std::vector<ComparedModel> all;
  for (std::optional<ComparedModel>& one : done) all.push_back(std::move(one).value());
  return all;
}

}  // namespace felsen
