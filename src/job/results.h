// What the commands find, as JSON.
#pragma once

#include <optional>
#include <string>

#include "felsen/fit.h"
#include "felsen/sample.h"
#include "src/job/tree_walk.h"

namespace felsen::job {

struct TreeResult {
  const Task& task;
  const Parameters& parameters;
  const Request& request;
  const PosteriorEvaluation& evaluation;
  std::optional<double> root_date;
};

// Each gives one object and a line feed, and throws `InputError` if a value is not finite.

std::string to_json(const TreeResult& result, bool is_indented);
std::string to_json(const TreeResult& result, const Fit& fitted, bool is_indented);
std::string to_json(std::size_t index, const Sample& sampled, bool is_indented);
std::string error_json(std::size_t index, const std::string& message, bool is_indented);

}  // namespace felsen::job
