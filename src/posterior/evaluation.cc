#include "src/posterior/evaluation.h"

#include <cmath>

#include "felsen/ad/ops.h"
#include "felsen/ad/transforms.h"
#include "src/likelihood/blank_results.h"
#include "src/posterior/chain_rule.h"

namespace felsen {
namespace {

using ad::Value;
using ad::Values;

/// The entries of `values` that are free in `like`, in one list. A parameter left out is zero.
std::vector<double> free_entries(const Parameters& values, const Parameters& like) {
  std::vector<double> entries;
  for (const Parameter& parameter : like.list()) {
    const Parameter* given = values.find(parameter.name);
    for (std::size_t i = 0; i < parameter.values.size(); ++i) {
      if (!parameter.is_fixed(i)) entries.push_back(given ? given->values[i] : 0);
    }
  }
  return entries;
}

/// Writes such a list into the free entries.
void spread(const std::vector<double>& entries, Parameters& parameters) {
  auto next = entries.begin();
  for (Parameter& parameter : parameters.list()) {
    for (std::size_t i = 0; i < parameter.values.size(); ++i) {
      if (!parameter.is_fixed(i)) parameter.values[i] = *next++;
    }
  }
}

/// The same in the framework.
Values with_free_entries(const Parameters& parameters, const Value& entries) {
  Values values;
  std::int64_t taken = 0;
  for (const Parameter& parameter : parameters.list()) {
    std::vector<std::int64_t> places;
    for (std::size_t i = 0; i < parameter.values.size(); ++i) {
      if (!parameter.is_fixed(i)) places.push_back(static_cast<std::int64_t>(i));
    }
    values.push_back(scatter(ad::tensor(parameter.values), ad::indices(places),
                             gather(entries, ad::arange(std::ssize(places)) + taken)));
    taken += std::ssize(places);
  }
  return values;
}

void add_derivatives(const Posterior& posterior, const Request& request, Evaluation& result) {
  const Parameters& parameters = posterior.parameters;
  const std::vector<double> x = free_entries(parameters, parameters);
  if (x.empty()) return;
  const ChainRule rule(posterior.data, posterior.topology,
                       posterior.likelihood_parameters(parameters), [&](const Value& entries) {
                         return ChainRule::Image{
                             posterior.likelihood_values(with_free_entries(parameters, entries)),
                             0.0};
                       });
  if (request.gradient) {
    std::vector<double> slopes(x.size());
    rule.gradient(x, slopes);
    spread(slopes, result.gradient);
  }
  if (request.direction) {
    spread(rule.hvp(x, free_entries(*request.direction, parameters)), result.hvp);
  }
  if (request.hessian) result.hessian.entries = rule.hessian(x);
  if (request.score_products) result.score_products.entries = rule.score_products(x);
}

}  // namespace

PosteriorEvaluation evaluate(const Posterior& posterior, const Request& request,
                             bool wants_prior_gradient) {
  const Parameters& parameters = posterior.parameters;
  const Parameters of_likelihood = posterior.likelihood_parameters(parameters);
  const Request by_site{.site_log_likelihoods = request.site_log_likelihoods,
                        .site_rates = request.site_rates,
                        .ancestral_states = request.ancestral_states};
  Evaluation plain = posterior.data.evaluate(posterior.topology, of_likelihood,
                                             posterior.time_tree ? by_site : request);
  if (!std::isfinite(plain.log_likelihood)) {
    posterior.data.fail_at_impossible_site(posterior.topology, of_likelihood);
  }
  PosteriorEvaluation result{posterior.time_tree ? blank_result(parameters, request) : plain};
  if (posterior.time_tree) {
    result.log_likelihood = plain.log_likelihood;
    result.sites = std::move(plain.sites);
    add_derivatives(posterior, request, result);
  }
  if (posterior.has_priors() || wants_prior_gradient) {
    result.log_prior = posterior.log_prior(tensors_of(parameters.list())).item();
  }
  if (wants_prior_gradient) {
    const Values slopes = ad::grad([&](const Values& entries) {
      return posterior.log_prior(with_free_entries(parameters, entries[0]));
    })({ad::tensor(free_entries(parameters, parameters))});
    spread(slopes[0].to_vector(), result.prior_gradient.emplace(zeros_for_free(parameters)));
  }
  return result;
}

}  // namespace felsen
