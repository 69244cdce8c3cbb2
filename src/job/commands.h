// What the felsen command does with a job.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "src/job/job.h"

namespace felsen::job {

struct Console {
  std::function<void(std::string_view)> write;
  Warn warn;
  /// For one tree of many that failed.
  Warn report_error;
  bool is_terminal = false;
};

/// Writes a result for each tree, and returns whether all of them have one. Throws `InputError` for
/// a fault of the whole job, which that of its only tree is.
bool evaluate(const Job& job, const Console& console);

/// Writes an alignment as FASTA.
void simulate(const Job& job, const Console& console);

}  // namespace felsen::job
