#include <algorithm>
#include <cmath>
#include <ranges>

#include "felsen/ad/ops.h"
#include "felsen/ad/transforms.h"
#include "felsen/rates.h"
#include "src/c/handles.h"
#include "src/support/limits.h"

namespace felsen::c {
namespace {

using ad::Value;
using ad::Values;

/// A caller's array, and the optional place for the gradient in it.
struct Argument {
  const char* name;
  const double* numbers;
  ad::Shape shape;
  double* gradient;
  enum Kind : std::uint8_t { kAny, kRateMatrix, kProbabilities } kind = kAny;
};

Value tensor_of(const Argument& argument) {
  std::vector<double> numbers = copy_of(argument.numbers, argument.shape.size(), argument.name);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (argument.kind == Argument::kProbabilities && numbers[i] > 1 + 1e-9) {
      fail("{}[{}] is a probability, and cannot be {}", argument.name, i, numbers[i]);
    }
    if (argument.kind == Argument::kRateMatrix && i % (argument.shape[0] + 1) == 0) numbers[i] = 0;
    if (numbers[i] >= 0 && std::isfinite(numbers[i])) continue;
    fail("{}[{}] must be finite and not negative, and is {}", argument.name, i, numbers[i]);
  }
  return ad::tensor(numbers, argument.shape);
}

/// The log-likelihood of the process that `process_of` makes from the arguments.
double differentiate(const felsen_likelihood& handle, const Tree& tree,
                     const std::vector<Argument>& arguments,
                     const std::function<Process(const Values&)>& process_of) {
  const Value topology = handle.likelihood.pruning().topology(tree);
  const auto total = [&](const Values& x) {
    return handle.likelihood.pruning().log_likelihood(topology, process_of(x));
  };
  Values tensors;
  for (const Argument& argument : arguments) tensors.push_back(tensor_of(argument));
  if (std::ranges::none_of(arguments, std::identity(), &Argument::gradient)) {
    return total(tensors).item();
  }
  const Values results = ad::value_and_grad(total)(tensors);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].gradient) std::ranges::copy(results[i + 1].doubles(), arguments[i].gradient);
  }
  return results[0].item();
}

}  // namespace

Parameters values_at(const felsen_likelihood* likelihood, const felsen_tree* tree,
                     const double* lengths, const double* parameters) {
  const Likelihood& own = required(likelihood, "likelihood").likelihood;
  const Tree& shape = required(tree, "tree").tree;
  Parameters values = own.parameters(
      lengths ? shape.with_lengths(copy_of(lengths, shape.branch_count(), "lengths")) : shape);
  if (parameters) {
    std::vector<double> entries = values.list()[0].values;
    entries.insert(entries.end(), parameters, parameters + likelihood->values.size());
    values.set_entries(entries);
  }
  return values;
}

void write_parts(const Parameters& derivatives, double* of_lengths, double* of_parameters) {
  for (const Parameter& part : derivatives.list()) {
    double*& place = &part == derivatives.list().data() ? of_lengths : of_parameters;
    if (place) place = std::ranges::copy(part.values, place).out;
  }
}

}  // namespace felsen::c

using namespace felsen;
using namespace felsen::c;

felsen_status felsen_evaluate(const felsen_likelihood* likelihood, const felsen_tree* tree,
                              const double* lengths, const double* parameters,
                              double* log_likelihood, double* length_gradient,
                              double* parameter_gradient, felsen_error* error) {
  return guarded(error, [&] {
    Parameters values = values_at(likelihood, tree, lengths, parameters);
    for (Parameter& parameter : values.list() | std::views::drop(1)) {
      if (!parameter_gradient) parameter.fixed.assign(parameter.values.size(), true);
    }
    const Evaluation result = evaluate_at(*likelihood, tree->tree, values,
                                          {.gradient = length_gradient || parameter_gradient});
    required(log_likelihood, "log_likelihood") = result.log_likelihood;
    write_parts(result.gradient, length_gradient, parameter_gradient);
  });
}

felsen_status felsen_evaluate_batch(const felsen_likelihood* likelihood, size_t count,
                                    const felsen_tree* const* trees, double* log_likelihoods,
                                    double* const* length_gradients, felsen_status* statuses,
                                    felsen_error* errors) {
  if (count == 0) return FELSEN_OK;
  felsen_error of_all;
  std::vector<Evaluation> results;
  felsen_status worst = guarded(&of_all, [&] {
    required(log_likelihoods, "log_likelihoods");
    required(statuses, "statuses");
    std::vector<Tree> all;
    for (const felsen_tree* tree : copy_of(trees, count, "trees")) {
      if (tree) all.push_back(tree->tree);
    }
    std::vector<Evaluation> done =
        required(likelihood, "likelihood")
            .likelihood.evaluate(all, {.gradient = length_gradients != nullptr});
    for (size_t i = 0; i < count; ++i) {
      if (!trees[i]) {
        done.insert(done.begin() + i,
                    {.log_likelihood = std::nan(""), .error = "the tree is NULL"});
      }
    }
    results = std::move(done);
  });
  for (size_t i = 0; i < count; ++i) {
    felsen_status status = worst;
    if (!results.empty()) status = results[i].error.empty() ? FELSEN_OK : FELSEN_BAD_INPUT;
    if (statuses) statuses[i] = status;
    if (errors) describe(errors + i, results.empty() ? of_all.message : results[i].error.c_str());
    if (results.empty()) continue;
    log_likelihoods[i] = results[i].log_likelihood;
    if (status != FELSEN_OK) {
      worst = status;
    } else if (length_gradients && length_gradients[i]) {
      std::ranges::copy(results[i].gradient.list()[0].values, length_gradients[i]);
    }
  }
  return worst;
}

felsen_status felsen_evaluate_rates(const felsen_likelihood* likelihood, const felsen_tree* tree,
                                    const double* rate_matrix, size_t categories,
                                    const double* category_rates, const double* root,
                                    double* log_likelihood, double* length_gradient,
                                    double* rate_matrix_gradient, double* category_rate_gradient,
                                    double* root_gradient, felsen_error* error) {
  return guarded(error, [&] {
    const Tree& shape = required(tree, "tree").tree;
    require_lengths(shape);
    const int states = felsen_likelihood_state_count(&required(likelihood, "likelihood"));
    const std::int64_t count = checked_categories(categories);
    required(log_likelihood, "log_likelihood") = differentiate(
        *likelihood, shape,
        {{"lengths", shape.lengths().data(), {shape.branch_count(), 1}, length_gradient},
         {"rate_matrix",
          rate_matrix,
          {states, states},
          rate_matrix_gradient,
          Argument::kRateMatrix},
         {"category_rates", category_rates, {count}, category_rate_gradient},
         {"root", root, {count, states}, root_gradient, Argument::kProbabilities}},
        [](const Values& x) { return Process{transition_matrices(x[1], x[0] * x[2]), x[3]}; });
  });
}

felsen_status felsen_evaluate_transitions(const felsen_likelihood* likelihood,
                                          const felsen_tree* tree, size_t categories,
                                          const double* transitions, const double* root,
                                          double* log_likelihood, double* transition_gradient,
                                          double* root_gradient, felsen_error* error) {
  return guarded(error, [&] {
    const Tree& shape = required(tree, "tree").tree;
    const int states = felsen_likelihood_state_count(&required(likelihood, "likelihood"));
    const std::int64_t count = checked_categories(categories);
    required(log_likelihood, "log_likelihood") =
        differentiate(*likelihood, shape,
                      {{"transitions",
                        transitions,
                        {shape.branch_count(), count, states, states},
                        transition_gradient,
                        Argument::kProbabilities},
                       {"root", root, {count, states}, root_gradient, Argument::kProbabilities}},
                      [](const Values& x) { return Process{x[0], x[1]}; });
  });
}
