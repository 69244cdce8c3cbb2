// What the commands find, and its JSON.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "src/posterior/draws.h"
#include "src/posterior/evaluation.h"
#include "src/posterior/root_to_tip.h"
#include "src/posterior/search.h"
#include "src/posterior/standard_errors.h"

namespace felsen::job {

struct TreeResult {
  std::size_t index;
  const Tree& tree;
  const Data& data;
  const Parameters& parameters;
  const Request& request;
  const PosteriorEvaluation& evaluation;
  std::optional<double> root_date;
};

struct Fitted {
  std::vector<std::string> notes;
  std::optional<RootToTip> root_to_tip;
  Search search;
  /// In Newick's notation.
  std::string tree;
  std::optional<Parameters> standard_errors;
};

struct Sampled {
  SamplerOptions options;
  std::vector<std::string> notes;
  std::optional<RootToTip> root_to_tip;
  /// The job's, and the defaults.
  std::vector<std::pair<std::string, Distribution>> priors;
  /// One for each column of the draws.
  std::vector<Summary> summaries;
  /// If anything was drawn: these, and one of the two others.
  std::optional<Parameters> means;
  std::optional<std::size_t> divergences;
  std::optional<double> elbo;
};

// Each gives one object and a line feed, and throws `InputError` if a value is not finite.

std::string to_json(const TreeResult& result, bool is_indented);
std::string to_json(const TreeResult& result, const Fitted& fitted, bool is_indented);
std::string to_json(std::size_t index, const Posterior& posterior, const Draws& draws,
                    const Sampled& sampled, bool is_indented);
std::string error_json(std::size_t index, const std::string& message, bool is_indented);

}  // namespace felsen::job
