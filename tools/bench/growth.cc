#include "tools/bench/growth.h"

#include <fmt/core.h>

#include <fstream>
#include <numeric>

#include "felsen/fit.h"
#include "src/analyses/posterior/coordinates.h"
#include "src/job/commands.h"
#include "tools/bench/commands.h"
#include "tools/bench/timing.h"
#include "tools/bench/workload.h"

namespace felsen::bench {
namespace {

struct Size {
  int taxa;
  /// Of each partition.
  std::size_t sites;
  std::size_t partitions = 1;
  /// Then the tips are close kin, with ages that fit a strict clock.
  bool is_outbreak = false;
  bool is_dated = false;
};

struct Growth {
  const char* name;
  Size small;
  Size large;
};

const std::vector<Growth> kGrowths = {
    {"200 to 2000 taxa, 20000 sites", {200, 20'000}, {2000, 20'000}},
    {"20000 to 200000 sites, 200 taxa", {200, 20'000}, {200, 200'000}},
    {"10 to 100 partitions of 20 x 300", {20, 300, 10}, {20, 300, 100}},
    {"100 to 1000 partitions", {20, 300, 100}, {20, 300, 1000}},
    {"an outbreak, 1000 to 10000 taxa", {1000, 1000, 1, true}, {10'000, 1000, 1, true}},
    {"the same, dated", {1000, 1000, 1, true, true}, {10'000, 1000, 1, true, true}},
};

class Problem {
 public:
  explicit Problem(const Size& size)
      : tree_(random_tree(size.taxa, false, size.is_outbreak ? 1e-3 : 0.1)),
        likelihood_(partitions_of(size)) {
    if (size.is_dated) options_ = {.clock = Clock(), .values = {{"clock_rate", {1}}}};
  }

  /// As the optimiser calls it, through its coordinates.
  std::function<void()> gradient() const {
    const Posterior posterior(likelihood_, tree_, options_);
    const auto coordinates =
        std::make_shared<Coordinates>(JointModel::of(posterior), Purpose::kOptimizing);
    return [posterior, coordinates, slopes = coordinates->start()]() mutable {
      coordinates->log_density()(coordinates->start(), slopes);
    };
  }

  void fit() const {
    if (!felsen::fit(likelihood_, tree_, options_, {.standard_errors = false}).converged) {
      throw std::runtime_error("a fit has not converged");
    }
  }

 private:
  std::vector<Partition> partitions_of(const Size& size) const {
    const Model model = Model::parse(dna_model());
    std::vector<PartitionSpec> specs;
    for (std::size_t i = 0; i < size.partitions; ++i) {
      specs.push_back({fmt::format("gene{}", i), std::vector<std::size_t>(size.sites), model});
      std::iota(specs[i].columns.begin(), specs[i].columns.end(), i * size.sites);
    }
    return make_partitions(simulate(tree_, model, {}, size.sites * size.partitions, 1),
                           tree_.tip_names(), specs);
  }

  Tree tree_;
  Likelihood likelihood_;
  PosteriorOptions options_;
};

double peak_megabytes(const Size& size) {
  return in_child_process([&] { Problem(size).gradient()(); }).peak_megabytes;
}

/// Seconds for a gradient and for a fit: of the small problem, then of the large.
std::vector<double> time_both(const Growth& growth, int turns) {
  const Problem small(growth.small);
  const Problem large(growth.large);
  std::vector<double> t = time_interleaved({{small.gradient()}, {large.gradient()}}, turns);
  t.push_back(time_interleaved({{[&] { small.fit(); }}}, 3)[0]);
  t.push_back(seconds_for({[&] { large.fit(); }}));
  return t;
}

/// Of `evaluate` with a gradient, from files.
Cost cost_of_job(const Size& size, double mean_length) {
  const TemporaryFolder folder;
  in_child_process([&] {
    const Tree tree = random_tree(size.taxa, false, mean_length);
    std::ofstream(folder.path() / "t.nwk") << to_newick(tree);
    std::ofstream(folder.path() / "a.fasta")
        << to_fasta(simulate(tree, Model::parse(dna_model()), {}, size.partitions * size.sites, 1));
    std::ofstream partitions(folder.path() / "genes.txt");
    for (std::size_t i = 0; i < size.partitions; ++i) {
      partitions << fmt::format("{}, gene{} = {}-{}\n", dna_model(), i, i * size.sites + 1,
                                (i + 1) * size.sites);
    }
    std::ofstream(folder.path() / "job.json")
        << R"({"alignment": "a.fasta", "tree": "t.nwk", "partitions": "genes.txt"})";
  });
  return in_child_process([&] {
    job::evaluate(
        job::read_job(folder.path() / "job.json", {.outputs = {"gradient"}, .threads = "1"}),
        {[](std::string_view) {}});
  });
}

}  // namespace

void report_growth(int turns) {
  std::vector<double> memory;
  memory.reserve(kGrowths.size());
  const double of_program = peak_megabytes({3, 1});
  for (const Growth& growth : kGrowths) {
    memory.push_back((peak_megabytes(growth.large) - of_program) /
                     (peak_megabytes(growth.small) - of_program));
  }
  fmt::print(
      "\n| ten times the work | gradient, ms | times as long | times the peak memory | fit, s "
      "| times as long |\n| --- | --- | --- | --- | --- | --- |\n");
  for (std::size_t i = 0; i < kGrowths.size(); ++i) {
    const std::vector<double> t = time_both(kGrowths[i], turns);
    fmt::print("| {} | {:.1f} | {:.1f} | {:.1f} | {:.2f} | {:.1f} |\n", kGrowths[i].name,
               1e3 * t[1], t[1] / t[0], memory[i], t[3], t[3] / t[2]);
  }
}

void report_large_jobs() {
  fmt::print("\n| gradient, reading included | seconds | peak megabytes |\n| --- | --- | --- |\n");
  const auto print = [](const std::string& name, const Cost& cost) {
    fmt::print("| {} | {:.2f} | {:.0f} |\n", name, cost.seconds, cost.peak_megabytes);
  };
  print("outbreak 10000 x 30000", cost_of_job({10'000, 30'000}, 2.0 / 30'000));
  for (const std::size_t genes : {400, 4000}) {
    print(fmt::format("{} partitions of 20 x 300", genes), cost_of_job({20, 300, genes}, 0.1));
  }
}

}  // namespace felsen::bench
