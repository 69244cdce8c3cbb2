// Timing whole commands, each in a process of its own.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "src/job/job.h"

namespace felsen::bench {

struct Cost {
  double seconds;
  double peak_megabytes;
};

/// Throws unless `work` returns. The peak includes what this process holds now.
Cost in_child_process(const std::function<void()>& work);

/// Runs a program of the PATH in that folder, without its output.
Cost run_program(std::vector<std::string> words, const std::filesystem::path& folder);

/// On one thread, with the seed 1. The result goes to `felsen.json`, and the files to `felsen.*`.
Cost run_felsen(std::string_view command, job::Overrides flags,
                const std::filesystem::path& folder);

/// The first number after `label` in a file.
double number_after(const std::filesystem::path& file, std::string_view label);

}  // namespace felsen::bench
