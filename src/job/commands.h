// What the felsen command does with a job.
//
// Each but `simulate` writes a result for each tree or model, and returns whether all of them have
// one. They throw `InputError` for a fault of the whole job, and a fault of the only tree is one.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "felsen/progress.h"
#include "src/job/job.h"

namespace felsen::job {

struct Console {
  std::function<void(std::string_view)> write;
  Warn warn;
  /// For one tree of many that failed.
  Warn report_error;
  bool is_terminal = false;
  /// Hears what is being done, and the share that is done, which is negative if unknown.
  std::function<void(const std::string&, double)> show_progress = [](const auto&, double) {};
  /// Asked from any thread. Once it holds, an analysis finishes with what it has.
  std::function<bool()> is_interrupted = [] { return false; };
  /// Until it is called, an interruption has nothing to keep.
  std::function<void()> begins_analysis = [] {};
  /// Gets a few lines for people on the whole result, where there is just one.
  std::function<void(const std::string&)> summarize = [](const std::string&) {};
  /// Optional: gets the page of the result that was last written, and the draws of a sample.
  std::function<void(std::string, Draws)> keep;
  /// They share the trees if there are many, and else the sites. The first writes the files.
  ProcessGroup processes;

  Monitor monitor() const { return {warn, show_progress, is_interrupted}; }
};

bool evaluate(const Job& job, const Console& console);
bool fit(const Job& job, const Console& console);
bool sample(const Job& job, const Console& console);
bool search(const Job& job, const Console& console);
bool date(const Job& job, const Console& console);
bool compare(const Job& job, const Console& console);

/// Writes an alignment as FASTA.
void simulate(const Job& job, const Console& console);

/// Of the command with this name. Both throw `InputError` if there is none.
Needs needs_of(std::string_view command);
bool run(std::string_view command, const Job& job, const Console& console);

}  // namespace felsen::job
