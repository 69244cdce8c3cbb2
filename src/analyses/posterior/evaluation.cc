#include "src/analyses/posterior/evaluation.h"

#include <cmath>

#include "felsen/ad.h"
#include "src/likelihood/blank_results.h"

namespace felsen {
namespace {

using ad::Value;
using ad::Values;

std::vector<std::int64_t> free_places(const Parameter& parameter) {
  std::vector<std::int64_t> places;
  for (std::int64_t i = 0; i < std::ssize(parameter.values); ++i) {
    if (!parameter.is_fixed(i)) places.push_back(i);
  }
  return places;
}

/// A parameter that is wholly fixed stays a constant, so that nothing is differentiated in it.
Values with_free_entries(const Parameters& parameters, const Value& entries) {
  Values values = parameters.tensors();
  std::int64_t taken = 0;
  for (std::size_t position = 0; position < values.size(); ++position) {
    const std::vector<std::int64_t> places = free_places(parameters.list()[position]);
    if (places.empty()) continue;
    values[position] = scatter(values[position], ad::indices(places),
                               slice(entries, taken, taken + std::ssize(places)));
    taken += std::ssize(places);
  }
  return values;
}

ad::ScalarFunction of_free_entries(const Parameters& at, const ParameterFunction& f) {
  return [&at, f](const Values& x) { return f(with_free_entries(at, x[0])); };
}

Value symmetric(const Value& matrix) { return (matrix + transpose(matrix)) / 2.0; }

/// The sites' gradients in the model's free entries are the Jacobian times the likelihood's own.
Value score_products_at(const JointModel& model, const LabelledMatrix& of_likelihood) {
  const Parameters& at = model.parameters;
  const Parameters own = model.likelihood_parameters(at);
  const auto free_entries_of_own = [&](const Values& x) {
    Values all = model.likelihood_values(with_free_entries(at, x[0]));
    for (std::size_t i = 0; i < all.size(); ++i) {
      all[i] = gather(all[i], ad::indices(free_places(own.list()[i])));
    }
    return Values{ad::concat(all)};
  };
  const Value jacobian = ad::jacobian(free_entries_of_own, {ad::tensor(at.free_entries())})[0][0];
  const std::int64_t size = std::ssize(of_likelihood.labels);
  const Value inner = ad::tensor(of_likelihood.entries, {size, size});
  return symmetric(matmul(jacobian, matmul(inner, jacobian), {.left = true}));
}

Evaluation evaluate_with_clock(const JointModel& model, const Request& request) {
  const Parameters& at = model.parameters;
  Evaluation result = blank_result(at, request);
  const Values x = {ad::tensor(at.free_entries())};
  const bool has_free = x[0].shape()[0] > 0;
  const ParameterFunction log_likelihood = std::bind_front(&JointModel::log_likelihood, &model);
  const ad::ScalarFunction f = of_free_entries(at, log_likelihood);

  const bool has_gradient = request.gradient && has_free;
  if (has_gradient) {
    const Values both = ad::value_and_grad(f)(x);
    result.log_likelihood = both[0].item();
    result.gradient.set_free_entries(both[1].doubles());
    result.sites.resize(model.likelihood.partitions().size());
  }
  Request by_site = request;
  by_site.gradient = by_site.hessian = false;
  by_site.direction.reset();
  if (!has_gradient || request.score_products || request.site_log_likelihoods ||
      request.site_rates || request.ancestral_states || request.site_classes ||
      request.positive_selection) {
    Evaluation own =
        model.likelihood.evaluate(model.topology, model.likelihood_parameters(at), by_site);
    result.log_likelihood = own.log_likelihood;
    result.sites = std::move(own.sites);
    if (request.score_products && has_free) {
      result.score_products.entries = score_products_at(model, own.score_products).to_vector();
    }
  }
  if (request.direction && has_free) {
    const Value along = ad::tensor(direction_like(at, *request.direction).free_entries());
    result.hvp.set_free_entries(ad::hvp(f, x, {along})[0].doubles());
  }
  if (request.hessian && has_free)
    result.hessian.entries = hessian_at(at, log_likelihood).to_vector();
  return result;
}

}  // namespace

PosteriorEvaluation evaluate(const JointModel& model, const Request& request,
                             bool wants_prior_gradient) {
  const Parameters& at = model.parameters;
  PosteriorEvaluation result{model.time_model
                                 ? evaluate_with_clock(model, request)
                                 : model.likelihood.evaluate(model.topology, at, request)};
  if (!std::isfinite(result.log_likelihood)) model.require_possible();

  const ParameterFunction log_prior = std::bind_front(&JointModel::log_prior, &model);
  if (wants_prior_gradient) {
    const Values both =
        ad::value_and_grad(of_free_entries(at, log_prior))({ad::tensor(at.free_entries())});
    result.log_prior = both[0].item();
    result.prior_gradient.emplace(zeros_for_free(at)).set_free_entries(both[1].doubles());
  } else if (model.has_priors()) {
    result.log_prior = log_prior(at.tensors()).item();
  }
  return result;
}

// Reverse over reverse mode computes the gradient once, and then only a product for each row.
Value hessian_at(const Parameters& at, const ParameterFunction& f) {
  require_few_free_entries(at);
  return symmetric(
      ad::jacobian(ad::grad(of_free_entries(at, f)), {ad::tensor(at.free_entries())})[0][0]);
}

std::vector<double> slopes_in_heights(const Parameters& at, const ParameterFunction& f) {
  Values values = at.tensors();
  std::vector<double> slopes = ad::grad([&](const Values& heights) {
                                 values[0] = heights[0];
                                 return f(values);
                               })({values[0]})[0]
                                   .to_vector();
  for (std::size_t i = 0; i < slopes.size(); ++i) {
    if (at.list()[0].is_fixed(i)) slopes[i] = 0;
  }
  return slopes;
}

}  // namespace felsen
