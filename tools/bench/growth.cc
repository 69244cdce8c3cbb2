#include "tools/bench/growth.h"

#include <fmt/core.h>

#include <fstream>

#include "src/job/commands.h"
#include "src/support/threads.h"
#include "tools/bench/commands.h"
#include "tools/bench/measurements.h"
#include "tools/bench/timing.h"

namespace felsen::bench {
namespace {

using enum Repeated::Wants;

std::string dna_model(int categories = 4) {
  return categories == 1 ? kDnaModel : fmt::format("{}+G{}{{0.5}}", kDnaModel, categories);
}

Workload dna(int taxa, std::size_t sites) {
  return simulate_workload("dna", random_tree(taxa, false), sites, dna_model());
}

}  // namespace

void report_categories(int turns) {
  Workload workload = dna(200, 5000);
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

void report_threads(int turns) {
  fmt::print(
      "\n| two threads, times faster than one | value | gradient | the machine's limit: two "
      "unrelated gradients at once |\n| --- | --- | --- | --- |\n");
  const Threads both(2);
  for (const Workload& workload : {dna(200, 20'000), dna(10, 200)}) {
    std::vector<Repeated> unrelated = {{workload, kFullGradient}, {workload, kFullGradient}};
    const std::vector<double> t =
        time_interleaved({{Repeated(workload, kValue)},
                          {Repeated(workload, kValue, {.threads = 2})},
                          {Repeated(workload, kFullGradient)},
                          {Repeated(workload, kFullGradient, {.threads = 2})},
                          {[&] { both.for_each(2, [&](std::size_t i) { unrelated[i](); }); }}},
                         turns);
    fmt::print("| {} | {:.2f} | {:.2f} | {:.2f} |\n", workload.name, t[0] / t[1], t[2] / t[3],
               2 * t[2] / t[4]);
  }
}

void report_growth(int turns) {
  const std::vector<std::pair<int, std::size_t>> sizes = {
      {200, 20'000}, {200, 200'000}, {2000, 20'000}};
  std::vector<double> megabytes;
  megabytes.reserve(sizes.size());
  for (const auto& size : sizes) {
    megabytes.push_back(in_child_process([&] {
                          Repeated(dna(size.first, size.second), kFullGradient)();
                        }).peak_megabytes);
  }
  std::vector<Contender> contenders;
  contenders.reserve(sizes.size());
  for (const auto& [taxa, sites] : sizes) {
    contenders.push_back({Repeated(dna(taxa, sites), kFullGradient)});
  }
  const std::vector<double> t = time_interleaved(contenders, turns);
  fmt::print("\n| gradient, against dna 200 x 20000 | time | peak memory |\n| --- | --- | --- |\n");
  for (std::size_t i = 1; i < sizes.size(); ++i) {
    fmt::print("| dna {} x {} | {:.1f} | {:.1f} |\n", sizes[i].first, sizes[i].second, t[i] / t[0],
               megabytes[i] / megabytes[0]);
  }
}

void report_outbreak() {
  constexpr int kTaxa = 10'000;
  constexpr std::size_t kSites = 30'000;
  const TemporaryFolder folder;
  const job::Overrides flags{
      folder.path() / "a.fasta", folder.path() / "t.nwk", dna_model(), {"gradient"}, {}, "1"};
  in_child_process([&] {
    const Tree tree = random_tree(kTaxa, false, 2.0 / kSites);
    std::ofstream(flags.tree.value()) << to_newick(tree);
    std::ofstream(flags.alignment.value())
        << to_fasta(simulate(tree, Model::parse(dna_model()), {}, kSites, 1));
  });
  const Cost cost =
      in_child_process([&] { job::evaluate(job::read_job("", flags), {[](std::string_view) {}}); });

  fmt::print(
      "\n| gradient, reading included | seconds | peak megabytes |\n| --- | --- | --- |\n"
      "| outbreak {} x {} | {:.1f} | {:.0f} |\n",
      kTaxa, kSites, cost.seconds, cost.peak_megabytes);
}

}  // namespace felsen::bench
