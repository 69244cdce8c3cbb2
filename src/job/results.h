// What the commands find, as JSON.
#pragma once

#include <optional>
#include <string>

#include "felsen/compare.h"
#include "felsen/date.h"
#include "felsen/sample.h"
#include "felsen/search.h"

namespace felsen::job {

struct TreeResult {
  std::size_t index;
  const Tree& tree;
  const Likelihood& likelihood;
  const Parameters& parameters;
  const Request& request;
  const PosteriorEvaluation& evaluation;
  std::optional<double> root_date;
};

// Each gives one object and a line feed, and throws `InputError` if a value is not finite.

std::string to_json(const TreeResult& result, bool is_indented);
/// These have what `asked` asks for, unless that was cancelled.
std::string to_json(std::size_t index, const Fit& fitted, const FitOptions& asked,
                    bool is_indented);
std::string to_json(const Search& found, FitOptions asked, bool is_indented);
std::string to_json(std::size_t index, const ComparedModel& model, const FitOptions& asked,
                    bool is_indented);
std::string to_json(std::size_t index, const ComparedTree& tree, const FitOptions& asked,
                    bool is_indented);

std::string to_json(std::size_t index, const Sample& sampled, bool is_indented);
std::string to_json(const Dating& dating, std::uint64_t seed, bool is_indented);
std::string error_json(std::size_t index, const std::string& message, bool is_indented);

}  // namespace felsen::job
