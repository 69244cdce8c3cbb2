// The rows of the benchmark's tables. Each measurement is a set of times from one interleaved run.
#pragma once

#include <string>

#include "tools/bench/libpll.h"
#include "tools/bench/workload.h"

namespace felsen::bench {

/// Seconds per call, on one thread.
struct Comparison {
  std::string name;
  /// The build that the ratios refer to, and the system's.
  double libpll;
  double system_libpll;
  double beagle;
  double value;
  double branch_gradient;
  double full_gradient;
  double hvp;
  double ancestral_states;
  /// Zero if it was left out.
  double graph_gradient;
  /// Classes per internal node and pattern.
  double class_share;
  /// Of the pruning in one value.
  double multiply_adds;
};

/// Throws unless felsen, libpll and BEAGLE agree.
Comparison compare_with_peers(const Workload& workload, const LibpllBuild& build,
                              bool times_graph_engine, int turns);

/// Seconds per tree, each new to felsen.
struct ManyTrees {
  double libpll_value;
  double gradient;
  double gradient_on_two_threads;
};
ManyTrees time_many_trees(const Workload& workload, int turns);

/// Evaluates a workload's first tree through the public interface, with new lengths each time.
class Repeated {
 public:
  enum class Wants : std::uint8_t {
    kValue,
    kBranchGradient,
    kFullGradient,
    kHvp,
    kAncestralStates
  };

  Repeated(const Workload& workload, Wants wants, const EngineOptions& options = {});
  double operator()();

 private:
  Likelihood likelihood_;
  Topology topology_;
  Parameters parameters_;
  Request request_;
  ChangingLengths lengths_;
};

}  // namespace felsen::bench
