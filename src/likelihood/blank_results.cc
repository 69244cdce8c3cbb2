#include "src/likelihood/blank_results.h"

#include <algorithm>

#include "src/support/fail.h"
#include "src/support/limits.h"

namespace felsen {
namespace {

LabelledMatrix zero_matrix(const Parameters& parameters) {
  LabelledMatrix matrix;
  for (const Parameter& parameter : parameters.list()) {
    for (std::size_t i = 0; i < parameter.values.size(); ++i) {
      if (!parameter.is_fixed(i)) matrix.labels.push_back(parameter.label(i));
    }
  }
  matrix.entries.resize(matrix.labels.size() * matrix.labels.size());
  return matrix;
}

void check_direction(const Parameters& direction, const Parameters& parameters) {
  for (const Parameter& along : direction.list()) {
    const std::size_t size = parameters[along.name].size();
    if (along.values.size() != size) {
      fail("{} has {} entries, and its direction {}", along.name, size, along.values.size());
    }
  }
}

}  // namespace

void require_few_free_entries(const Parameters& parameters) {
  if (const std::size_t rows = parameters.free_entries().size(); rows > limits::kHessianRows) {
    fail("a Hessian may have {} rows, and this one would have {}; fix some parameters, or use hvp",
         limits::kHessianRows, rows);
  }
}

Parameters zeros_for_free(const Parameters& parameters) {
  Parameters zeros;
  for (const Parameter& parameter : parameters.list()) {
    if (!parameter.is_free()) continue;
    zeros.list().push_back(parameter);
    std::ranges::fill(zeros.list().back().values, 0);
  }
  return zeros;
}

Parameters direction_like(Parameters parameters, const Parameters& direction) {
  for (Parameter& parameter : parameters.list()) {
    const Parameter* along = direction.find(parameter.name);
    for (std::size_t i = 0; i < parameter.values.size(); ++i) {
      parameter.values[i] = along && !parameter.is_fixed(i) ? along->values[i] : 0;
    }
  }
  return parameters;
}

void require_suitable(const Request& request, const Parameters& parameters) {
  if (request.hessian || request.score_products) require_few_free_entries(parameters);
  if (request.direction) {
    at_place("direction", [&] { check_direction(*request.direction, parameters); });
  }
}

Evaluation blank_result(const Parameters& parameters, const Request& request) {
  require_suitable(request, parameters);
  Evaluation result;
  if (request.gradient) result.gradient = zeros_for_free(parameters);
  if (request.direction) result.hvp = zeros_for_free(parameters);
  if (request.hessian) result.hessian = zero_matrix(parameters);
  if (request.score_products) result.score_products = zero_matrix(parameters);
  return result;
}

}  // namespace felsen
