#include "src/posterior/chain_rule.h"

#include <cmath>

#include "felsen/ad.h"
#include "src/posterior/interval.h"

namespace felsen {
namespace {

using ad::Value;
using ad::Values;

Values extra_and_gradient(const ad::Callable& linear, const Values& arguments) {
  ad::GradientTape tape;
  tape.watch(arguments[0]);
  const Values terms = linear(arguments);
  return {terms[1], tape.gradients(terms, {arguments[0]})[0]};
}

}  // namespace

ChainRule::ChainRule(Data data, Topology topology, Parameters like, const Map& map)
    : data_(std::move(data)),
      topology_(std::move(topology)),
      like_(std::move(like)),
      image_([map](const Values& x) { return Values{ad::concat(map(x[0]).parameters)}; }),
      linear_([map](const Values& arguments) {
        const auto [parameters, extra] = map(arguments[0]);
        return Values{sum(ad::concat(parameters) * arguments[1]), extra};
      }),
      gradient_([linear = linear_](const Values& x) { return extra_and_gradient(linear, x); }),
      pull_back_([linear = linear_](const Values& arguments) {
        return ad::grad([&](const Values& x) { return linear({x[0], arguments[1]})[0]; })(
            {arguments[0]});
      }) {}

Parameters ChainRule::unflattened(std::span<const double> flat) const {
  Parameters parameters = like_;
  for (Parameter& parameter : parameters.list()) {
    std::ranges::copy(flat.first(parameter.values.size()), parameter.values.begin());
    flat = flat.subspan(parameter.values.size());
  }
  return parameters;
}

Value ChainRule::flattened(const Parameters& derivatives) const {
  std::vector<double> flat;
  auto next = derivatives.list().begin();
  for (const Parameter& parameter : like_.list()) {
    if (parameter.is_free()) {
      std::ranges::copy(next++->values, std::back_inserter(flat));
    } else {
      flat.resize(flat.size() + parameter.values.size());
    }
  }
  return ad::tensor(flat);
}

ChainRule::Terms ChainRule::gradient(std::span<const double> x, std::span<double> slopes) const {
  const Value point = ad::tensor({x.begin(), x.end()});
  Evaluation evaluation;
  try {
    evaluation =
        data_.evaluate(topology_, unflattened(image_({point})[0].doubles()), {.gradient = true});
  } catch (const InputError&) {
    return {-kInfinity, 0};
  }
  const Values results = gradient_({point, flattened(evaluation.gradient)});
  std::ranges::copy(results[1].doubles(), slopes.begin());
  return {evaluation.log_likelihood, results[0].item()};
}

std::vector<double> ChainRule::hvp(const std::vector<double>& x,
                                   const std::vector<double>& direction) const {
  const Value point = ad::tensor(x);
  const Value along = ad::tensor(direction);
  const ad::Duals image = ad::jvp(image_, {point}, {along});
  const Evaluation evaluation =
      data_.evaluate(topology_, unflattened(image.primals[0].doubles()),
                     {.gradient = true, .direction = unflattened(image.tangents[0].doubles())});
  return ad::jvp(gradient_, {point, flattened(evaluation.gradient)},
                 {along, flattened(evaluation.hvp)})
      .tangents[1]
      .to_vector();
}

/// A matrix over the likelihood's free entries, carried over to `x` by the Jacobian.
Value ChainRule::quadratic(const Value& x, const LabelledMatrix& matrix) const {
  std::vector<std::int64_t> free;
  std::int64_t place = 0;
  for (const Parameter& parameter : like_.list()) {
    for (std::size_t i = 0; i < parameter.values.size(); ++i, ++place) {
      if (!parameter.is_fixed(i)) free.push_back(place);
    }
  }
  const Value jacobian = gather(ad::jacobian(image_, {x})[0][0], ad::indices(free));
  const Value inner = ad::tensor(matrix.entries, {std::ssize(free), std::ssize(free)});
  return matmul(jacobian, matmul(inner, jacobian), {.left = true});
}

std::vector<double> ChainRule::hessian(const std::vector<double>& x) const {
  const Value point = ad::tensor(x);
  const Evaluation evaluation = data_.evaluate(topology_, unflattened(image_({point})[0].doubles()),
                                               {.gradient = true, .hessian = true});
  const Value slopes = flattened(evaluation.gradient);
  const ad::Function expansion([&](const Values& y) {
    const Values terms = linear_({y[0], slopes});
    return Values{terms[0] + terms[1]};
  });
  const Value whole = ad::hessian([&](const Values& y) { return expansion(y)[0]; }, {point})[0][0] +
                      quadratic(point, evaluation.hessian);
  return ((whole + transpose(whole)) / 2.0).to_vector();
}

std::vector<double> ChainRule::score_products(const std::vector<double>& x) const {
  const Value point = ad::tensor(x);
  const Evaluation evaluation = data_.evaluate(topology_, unflattened(image_({point})[0].doubles()),
                                               {.score_products = true});
  const Value whole = quadratic(point, evaluation.score_products);
  return ((whole + transpose(whole)) / 2.0).to_vector();
}

std::vector<double> ChainRule::pull_back_lengths(const std::vector<double>& x,
                                                 std::vector<double> weights) const {
  for (std::size_t i = 1; i < like_.list().size(); ++i) {
    weights.resize(weights.size() + like_.list()[i].values.size());
  }
  return pull_back_({ad::tensor(x), ad::tensor(weights)})[0].to_vector();
}

}  // namespace felsen
