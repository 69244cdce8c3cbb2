#include "tools/bench/inference.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cmath>

#include "src/analyses/fit/mode.h"
#include "src/analyses/fit/start.h"
#include "src/analyses/posterior/coordinates.h"
#include "src/analyses/posterior/identifiability.h"
#include "src/analyses/sample/default_priors.h"
#include "src/job/commands.h"
#include "tools/bench/measurements.h"
#include "tools/bench/timing.h"

namespace felsen::bench {
namespace {

class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

struct Reached {
  double log_likelihood;
  double seconds;
};

Reached run_iqtree(const std::string& alignment, const std::string& tree,
                   const std::string& model) {
  const TemporaryFolder folder;
  const std::string prefix = folder.path() / "iqtree";
  std::vector<std::string> words = {"iqtree2", "-s", alignment, "-te",      tree,   "-m",
                                    model,     "-T", "1",       "--prefix", prefix, "--quiet"};
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  const Stopwatch watch;
  pid_t child = 0;
  int status = 1;
  if (posix_spawnp(&child, arguments[0], nullptr, nullptr, arguments.data(), environ) != 0 ||
      waitpid(child, &status, 0) < 0 || status != 0) {
    throw std::runtime_error("iqtree2 failed, or is not installed");
  }
  const double seconds = watch.seconds();
  const std::string report = Text::open(prefix + ".iqtree").read_all();
  const std::string_view label = "Log-likelihood of the tree:";
  return {std::stod(report.substr(report.find(label) + label.size(), 40)), seconds};
}

JointModel prepared(const std::string& alignment, const std::string& tree_path,
                    const std::string& model, const PosteriorOptions& options) {
  const Tree tree = read_tree(tree_path);
  JointModel posterior({read_alignment(alignment), tree, Model::parse(model)}, tree, options);
  hold_undetermined(posterior, {});
  choose_start(posterior, {});
  return posterior;
}

}  // namespace

void report_fits(const std::vector<std::tuple<std::string, std::string, std::string>>& fits) {
  if (fits.empty()) return;
  fmt::print(
      "\n| fit | IQ-TREE, s | felsen reaches its value, s | times sooner | felsen's whole command, "
      "s "
      "| felsen's value less IQ-TREE's |\n| --- | --- | --- | --- | --- | --- |\n");
  for (const auto& [alignment, tree, model] : fits) {
    const Reached peer = run_iqtree(alignment, tree, model);
    const Stopwatch watch;
    Reached own{0, std::nan("")};
    const auto note = [&](std::size_t /*iteration*/, double value) {
      own.log_likelihood = value;
      if (std::isnan(own.seconds) && value >= peer.log_likelihood) own.seconds = watch.seconds();
      return true;
    };
    JointModel posterior = prepared(alignment, tree, model, {});
    find_mode(posterior, {.goes_on = note});

    const Stopwatch whole;
    job::fit(
        job::read_job("", {.alignment = alignment, .tree = tree, .model = model, .threads = "1"}),
        {[](std::string_view) {}});
    fmt::print("| {}, {} | {:.2f} | {:.2f} | {:.1f} | {:.2f} | {:.3f} |\n",
               std::filesystem::path(alignment).stem().string(), model, peer.seconds, own.seconds,
               peer.seconds / own.seconds, whole.seconds(),
               own.log_likelihood - peer.log_likelihood);
  }
}

void report_dated(const std::vector<std::pair<std::string, std::string>>& data, int turns) {
  if (data.empty()) return;
  fmt::print(
      "\n| strict clock, coalescent, GTR+G4 | likelihood's full gradient, ms | posterior's "
      "gradient, "
      "ms | ratio |\n| --- | --- | --- | --- |\n");
  for (const auto& [alignment, tree] : data) {
    JointModel posterior =
        prepared(alignment, tree, "GTR+FO+G4", {.clock = Clock(), .tree_prior = TreePrior()});
    hold_units(posterior);
    add_default_priors(posterior);
    const Coordinates coordinates(posterior, Purpose::kSampling);
    std::vector<double> x = coordinates.start();
    std::vector<double> gradient(x.size());
    double step = 1e-3;
    const auto of_posterior = [&] {
      step = -step;
      for (double& entry : x) entry += step;
      if (!std::isfinite(coordinates.log_density()(x, gradient))) {
        throw std::runtime_error("the posterior is zero at its start");
      }
    };
    const Partition& partition = posterior.likelihood.partitions()[0];
    const Tree substitutions(
        posterior.tree.parents(),
        posterior.likelihood_parameters(posterior.parameters)["branch_lengths"],
        posterior.tree.labels());
    const Repeated of_likelihood({"", partition.model, partition.patterns, {substitutions}},
                                 Repeated::Wants::kFullGradient);
    const std::vector<double> t = time_interleaved({{of_likelihood}, {of_posterior}}, turns);
    fmt::print("| {} | {:.2f} | {:.2f} | {:.2f} |\n",
               std::filesystem::path(alignment).stem().string(), 1e3 * t[0], 1e3 * t[1],
               t[1] / t[0]);
  }
}

}  // namespace felsen::bench
