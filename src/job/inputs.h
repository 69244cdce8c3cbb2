// From a job to the data and models that it names.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "felsen/io.h"
#include "src/io/partitions.h"
#include "src/job/job.h"

namespace felsen::job {

/// A partition before its taxa are known. Without partitions there is one, with no name or columns.
struct Part {
  std::string name;
  Columns columns;
  Model model;
  Alphabet alphabet;
  double relative_rate = 1;
  /// If a partition file sets it apart from the job's.
  std::optional<int> genetic_code;
};

/// Gives `alignment` the type and the states that the job declares.
void declare_type(const AlignmentSpec& spec, Alignment& alignment);
Alignment load_alignment(const Job& job, const Warn& warn);

TreeReader open_trees(const Job& job, const Warn& warn);

/// One for each tip, or none if the job gives none.
std::vector<double> load_dates(const Job& job, const Tree& tree, const Warn& warn);

/// Throws unless each of the `length` columns is in exactly one part.
std::vector<Part> parts_of(const Job& job, const Alignment& alignment, std::size_t length,
                           const Warn& warn);

}  // namespace felsen::job
