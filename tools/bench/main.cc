// Times felsen beside libpll and BEAGLE, and prints Markdown tables. docs/performance.md has the
// method.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <fstream>
#include <set>

#include "src/kernels/targets.h"
#include "tools/bench/dating.h"
#include "tools/bench/growth.h"
#include "tools/bench/inference.h"
#include "tools/bench/machine.h"
#include "tools/bench/measurements.h"
#include "tools/bench/plot.h"
#include "tools/bench/search.h"
#include "tools/bench/selection.h"
#include "tools/bench/timing.h"
#include "tools/bench/updates.h"

namespace felsen::bench {
namespace {

using Files = std::vector<std::pair<std::string, std::string>>;

struct Options {
  std::vector<std::string> sections;
  Files data;
  Files topologies;
  Files dated;
  Files selection;
  Files searches;
  std::vector<int> outbreaks;
  std::vector<std::tuple<std::string, std::string, std::string>> fits;
  std::vector<std::tuple<std::string, std::string, std::string>> datings;
  int dated_outbreaks = 0;
  std::string model;
  std::string libpll;
  std::string plot_path;
  int turns = 9;

  bool wants(const std::string& section) const { return std::ranges::count(sections, section) > 0; }
};

void print_comparisons(const std::vector<Comparison>& rows, std::string_view libpll) {
  fmt::print(
      "\n| workload | the system's libpll, ms | BEAGLE, ms | {0}, ms | felsen, ms "
      "| value: times faster than {0} | value + branch gradient, in its values |\n"
      "| --- | --- | --- | --- | --- | --- | --- |\n",
      libpll);
  for (const Comparison& r : rows) {
    fmt::print("| {} | {:.2f} | {:.2f} | {:.3f} | {:.3f} | {:.2f} | {:.2f} |\n", r.name,
               1e3 * r.system_libpll, 1e3 * r.beagle, 1e3 * r.libpll, 1e3 * r.value,
               r.libpll / r.value, r.branch_gradient / r.libpll);
  }
  const double peak = measure_peak();
  fmt::print(
      "\n| workload | full gradient, in branch gradients | HVP, in full gradients "
      "| ancestral states, in full gradients | graph engine's gradient, in the native one's "
      "| classes per node and pattern | value: share of the peak of {:.1f} G multiply-adds/s |\n"
      "| --- | --- | --- | --- | --- | --- | --- |\n",
      peak / 1e9);
  for (const Comparison& r : rows) {
    fmt::print(
        "| {} | {:.2f} | {:.2f} | {:.1f} | {} | {:.2f} | {:.0f}% |\n", r.name,
        r.full_gradient / r.branch_gradient, r.hvp / r.full_gradient,
        r.ancestral_states / r.full_gradient,
        r.graph_gradient > 0 ? fmt::format("{:.0f}", r.graph_gradient / r.full_gradient) : "",
        r.class_share, 100 * r.multiply_adds / r.value / peak);
  }
}

/// Those of `--data` come first.
std::vector<Workload> workloads_of(const Options& options) {
  const std::string dna = dna_model();
  std::vector<Workload> all;
  for (const auto& [alignment, tree] : options.data) {
    all.push_back(read_workload(alignment, tree, options.model.empty() ? dna : options.model));
  }
  const auto add = [&](const std::string& kind, int taxa, std::size_t sites,
                       const std::string& model) {
    if (!options.wants(kind)) return;
    all.push_back(simulate_workload(kind, random_tree(taxa, kind == "ladder"), sites, model));
  };
  add("dna", 200, 20'000, dna);
  add("protein", 100, 2000, "LG+G4{0.5}");
  add("codon", 50, 500, "GY94{0.5,2}+FQ");
  add("ladder", 200, 5000, dna);
  return all;
}

void report_peers(const std::vector<Workload>& workloads, const Options& options) {
  if (workloads.empty()) return;
  // The system's comes first: another with the same soname would then answer to its name.
  const LibpllBuild of_system;
  const LibpllBuild build = options.libpll.empty() ? of_system : LibpllBuild(options.libpll);
  const std::string_view name = build.has_repeats() ? "libpll-2" : "libpll";
  std::vector<Comparison> rows;
  rows.reserve(workloads.size());
  for (const Workload& workload : workloads) {
    rows.push_back(
        compare_with_peers(workload, build, rows.size() < options.data.size(), options.turns));
  }
  print_comparisons(rows, name);
  report_updates(std::span(workloads).first(options.data.size()), options.turns);
  if (!options.plot_path.empty() &&
      !(std::ofstream(options.plot_path) << plot(rows, name) << std::flush)) {
    throw std::runtime_error("cannot write " + options.plot_path);
  }
}

void report_topologies(const Options& options) {
  for (const auto& [alignment, trees] : options.topologies) {
    const Workload workload =
        read_workload(alignment, trees, options.model.empty() ? "JC" : options.model);
    const auto [libpll, one, two] = time_many_trees(workload, options.turns);
    fmt::print(
        "\n| new topologies | libpll value, ms | value + gradient, ms | in libpll values | two "
        "threads, times faster |\n"
        "| --- | --- | --- | --- | --- |\n| {}, {} trees | {:.3f} | {:.3f} | {:.2f} | {:.2f} |\n",
        workload.name, workload.trees.size(), 1e3 * libpll, 1e3 * one, one / libpll, one / two);
  }
}

int run(int argc, char** argv) {
  const std::vector<std::string> sections = {"dna",        "protein", "codon",   "ladder",
                                             "categories", "vectors", "threads", "growth",
                                             "outbreak",   "dating"};
  Options options;
  bool wants_all = false;
  CLI::App app("Times felsen beside libpll and BEAGLE, and checks that they agree.", "benchmark");
  app.add_option("SECTION", options.sections, "Simulated workloads to run")
      ->check(CLI::IsMember(sections));
  app.add_flag("--all", wants_all, "Run every section, as is done when nothing is asked for");
  app.add_option("--data", options.data, "An alignment and a tree to compare on")
      ->type_name("ALIGNMENT TREE")
      ->allow_extra_args(false);
  app.add_option("--topologies", options.topologies, "An alignment and a file of many trees")
      ->type_name("ALIGNMENT TREES")
      ->allow_extra_args(false);
  app.add_option("--fit", options.fits, "An alignment, a tree and a model to fit beside IQ-TREE")
      ->type_name("ALIGNMENT TREE MODEL")
      ->allow_extra_args(false);
  app.add_option("--dated", options.dated, "An alignment and a time tree for a dated posterior")
      ->type_name("ALIGNMENT TREE")
      ->allow_extra_args(false);
  app.add_option("--selection", options.selection,
                 "An alignment of codons and a tree to fit beside codeml")
      ->type_name("ALIGNMENT TREE")
      ->allow_extra_args(false);
  app.add_option("--search", options.searches,
                 "An alignment and a model, or auto, to search beside IQ-TREE")
      ->type_name("ALIGNMENT MODEL")
      ->allow_extra_args(false);
  app.add_option("--search-outbreak", options.outbreaks,
                 "A number of genomes to search beside FastTree")
      ->check(CLI::Range(4, 1'000'000))
      ->allow_extra_args(false);
  app.add_option("--date", options.datings,
                 "An alignment, a tree and dates to date beside TreeTime")
      ->type_name("ALIGNMENT TREE DATES")
      ->allow_extra_args(false);
  app.add_option("--date-outbreaks", options.dated_outbreaks,
                 "How many to simulate, and date beside TreeTime")
      ->check(CLI::Range(1, 10'000));
  app.add_option("--model", options.model,
                 "A reversible model for those files, in place of GTR+G4 and JC");
  app.add_option("--libpll", options.libpll,
                 "A shared library to compare with, such as libpll-2 with its site repeats");
  app.add_option("--plot", options.plot_path, "Write the comparison as an SVG file");
  app.add_option("--turns", options.turns, "How many turns each contender takes")
      ->check(CLI::Range(1, 1000));
  CLI11_PARSE(app, argc, argv);
  const auto is_work = [](const CLI::Option* option) {
    return !std::set<std::string>{"--model", "--libpll", "--plot", "--turns"}.contains(
        option->get_name());
  };
  if (wants_all || std::ranges::none_of(app.parse_order(), is_work)) options.sections = sections;

  fmt::print("SIMD target: {}\n", kernels::simd_target());
  // These measure memory in child processes, so they come while this one is small.
  report_fits(options.fits);
  report_selection(options.selection);
  report_searches(options.searches);
  report_outbreak_searches(options.outbreaks);
  report_dating_times(options.datings);
  if (options.wants("dating")) report_dating_growth();
  if (options.wants("outbreak")) report_large_jobs();
  if (options.wants("growth")) report_growth(options.turns);
  report_dating_errors(options.dated_outbreaks);
  const std::vector<Workload> workloads = workloads_of(options);
  report_peers(workloads, options);
  report_topologies(options);
  if (options.wants("categories")) report_categories(options.turns);
  if (options.wants("vectors")) report_vectors(workloads, options.turns);
  if (options.wants("threads")) report_threads(workloads, options.turns);
  report_dated(options.dated, options.turns);
  return 0;
}

}  // namespace
}  // namespace felsen::bench

int main(int argc, char** argv) {
  try {
    return felsen::bench::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "benchmark: " << error.what() << '\n';
    return 1;
  }
}
