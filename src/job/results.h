// Results as JSON.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "felsen/likelihood.h"

namespace felsen::job {

/// Where the results for one site of the alignment are.
struct SitePlace {
  /// Its first column, from 1.
  std::size_t number;
  std::size_t partition;
  std::size_t site;
  std::size_t states;
};

/// In the order of the alignment.
std::vector<SitePlace> site_places(const std::vector<Partition>& partitions);

struct TreeResult {
  std::size_t index;
  const Tree& tree;
  const Parameters& parameters;
  const Request& request;
  const Evaluation& evaluation;
  const std::vector<SitePlace>& sites;
};

/// One object and a line feed. Throws `InputError` if a number is not finite.
std::string to_json(const TreeResult& result, bool is_indented);
std::string error_json(std::size_t index, const std::string& message, bool is_indented);

}  // namespace felsen::job
