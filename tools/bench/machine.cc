#include "tools/bench/machine.h"

#include <fmt/core.h>

#include <stdexcept>

#include "src/kernels/targets.h"
#include "src/support/threads.h"
#include "tools/bench/measurements.h"
#include "tools/bench/timing.h"

namespace felsen::bench {

using enum Repeated::Wants;

void report_categories(int turns) {
  Workload workload = simulate_workload("dna", random_tree(200, false), 5000, dna_model());
  const std::vector<int> counts = {4, 1, 5, 8};
  std::vector<Contender> contenders;
  for (const int count : counts) {
    workload.model = Model::parse(dna_model(count));
    contenders.push_back({Repeated(workload, kValue)});
    contenders.push_back({Repeated(workload, kBranchGradient)});
  }
  const std::vector<double> t = time_interleaved(contenders, turns);
  fmt::print(
      "\n| categories, on {} | value per category, against 4 | gradient per category, against 4 "
      "|\n| --- | --- | --- |\n",
      workload.name);
  for (std::size_t i = 1; i < counts.size(); ++i) {
    fmt::print("| {} | {:.2f} | {:.2f} |\n", counts[i], t[2 * i] / t[0] * 4 / counts[i],
               t[2 * i + 1] / t[1] * 4 / counts[i]);
  }
}

void report_vectors(const std::vector<Workload>& workloads, int turns) {
  // A copy, since the original changes with the target.
  const std::string chosen(kernels::simd_target());  // NOLINT(performance-unnecessary-copy-*)
  std::vector<std::string> targets = kernels::simd_targets();
  // The last is the portable one, without vectors.
  if (targets.size() > 1) targets.pop_back();
  fmt::print("\n| value and gradient, against the next wider |");
  std::string rule = "| --- |";
  for (std::size_t i = 1; i < targets.size(); ++i, rule += " --- |") {
    fmt::print(" {} against {} |", targets[i], targets[i - 1]);
  }
  fmt::print("\n{}\n", rule);

  for (const Workload& workload : workloads) {
    std::vector<Contender> contenders;
    for (const std::string& target : targets) {
      const auto choose = [&] { kernels::use_simd_target(target); };
      contenders.push_back({Repeated(workload, kValue), choose});
      contenders.push_back({Repeated(workload, kBranchGradient), choose});
    }
    const std::vector<double> t = time_interleaved(contenders, turns);
    fmt::print("| {} |", workload.name);
    for (std::size_t i = 2; i < t.size(); i += 2) {
      fmt::print(" {:.2f} and {:.2f} |", t[i] / t[i - 2], t[i + 1] / t[i - 1]);
    }
    fmt::print("\n");
  }
  kernels::use_simd_target(chosen);
}

void report_threads(const std::vector<Workload>& workloads, int turns) {
  fmt::print(
      "\n| two threads, times faster than one | value | gradient | the machine's limit: two "
      "unrelated gradients at once | share of that |\n| --- | --- | --- | --- | --- |\n");
  // So many in a row that starting the threads does not count against the limit.
  constexpr int kUnrelated = 4;
  const Threads both(2);
  for (const Workload& workload : workloads) {
    const auto numbers_on = [&](int threads) {
      const Evaluation result =
          workload.likelihood({.threads = threads}).evaluate(workload.trees[0], {.gradient = true});
      return std::pair(result.log_likelihood, result.gradient.entries());
    };
    if (numbers_on(1) != numbers_on(2)) throw std::runtime_error("threads change the result");

    std::vector<Repeated> unrelated = {{workload, kFullGradient}, {workload, kFullGradient}};
    const auto run_unrelated = [&](std::size_t thread) {
      for (int i = 0; i < kUnrelated; ++i) unrelated[thread]();
    };
    const std::vector<double> t =
        time_interleaved({{Repeated(workload, kValue)},
                          {Repeated(workload, kValue, {.threads = 2})},
                          {Repeated(workload, kFullGradient)},
                          {Repeated(workload, kFullGradient, {.threads = 2})},
                          {[&] { both.for_each(2, run_unrelated); }}},
                         turns);
    const double limit = 2 * kUnrelated * t[2] / t[4];
    fmt::print("| {} | {:.2f} | {:.2f} | {:.2f} | {:.0f}% |\n", workload.name, t[0] / t[1],
               t[2] / t[3], limit, 100 * t[2] / t[3] / limit);
  }
}

}  // namespace felsen::bench
