// What the benchmark computes.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "felsen/felsen.h"

namespace felsen::bench {

/// GTR, with gamma rates if there are several categories.
std::string dna_model(int categories = 4);

struct Workload {
  std::string name;
  Model model;
  SitePatterns patterns;
  /// No length is below 1e-6.
  std::vector<Tree> trees;

  Likelihood likelihood(const EngineOptions& options = {}) const {
    return Likelihood({{"", patterns, model}}, options);
  }
};

Workload read_workload(const std::string& alignment, const std::string& trees,
                       const std::string& model);

/// Made by joining random pairs, or as a ladder, with exponential lengths.
Tree random_tree(int taxa, bool is_ladder, double mean_length = 0.1);
Workload simulate_workload(const std::string& kind, const Tree& tree, std::size_t sites,
                           const std::string& model);

/// It is removed, with its files, when this goes.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  std::filesystem::path path() const { return path_; }

 private:
  std::string path_;
};

/// Hands out lengths near a tree's, in which every branch differs from the call before.
class ChangingLengths {
 public:
  explicit ChangingLengths(const Tree& tree);
  const std::vector<double>& next() { return variants_[calls_++ % variants_.size()]; }

 private:
  std::vector<std::vector<double>> variants_;
  std::size_t calls_ = 0;
};

}  // namespace felsen::bench
