#include "tools/bench/inference.h"

#include <chrono>
#include <cmath>

#include "src/analyses/fit/mode.h"
#include "src/analyses/fit/start.h"
#include "src/analyses/posterior/coordinates.h"
#include "src/analyses/posterior/identifiability.h"
#include "src/analyses/sample/default_priors.h"
#include "src/io/growing_file.h"
#include "src/job/commands.h"
#include "tools/bench/commands.h"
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

/// Runs the optimiser, and writes when it reached `wanted`, and where it ended.
void time_optimiser(const std::function<JointModel()>& prepare, double wanted,
                    const std::filesystem::path& out) {
  const Stopwatch watch;
  double reached = std::nan("");
  const auto note = [&](std::size_t /*iteration*/, double value) {
    if (std::isnan(reached) && value >= wanted) reached = watch.seconds();
    return true;
  };
  JointModel model = prepare();
  const double value = find_mode(model, {.goes_on = note}).value;
  write_file(out, fmt::format("reached {} value {}", reached, value));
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
      "| felsen's value less IQ-TREE's | IQ-TREE, MB | felsen, MB |\n"
      "| --- | --- | --- | --- | --- | --- | --- | --- |\n");
  for (const auto& fit : fits) {
    const std::string alignment = std::filesystem::absolute(std::get<0>(fit));
    const std::string tree = std::filesystem::absolute(std::get<1>(fit));
    const std::string& model = std::get<2>(fit);
    const TemporaryFolder folder;
    const Cost peer = run_program(
        {"iqtree2", "-s", alignment, "-te", tree, "-m", model, "-T", "1", "--prefix", "run"},
        folder.path());
    const double wanted = number_after(folder.path() / "run.iqtree", "Log-likelihood of the tree:");

    const std::filesystem::path out = folder.path() / "felsen";
    in_child_process(
        [&] { time_optimiser([&] { return prepared(alignment, tree, model, {}); }, wanted, out); });
    const Cost whole = in_child_process([&] {
      job::fit(
          job::read_job("", {.alignment = alignment, .tree = tree, .model = model, .threads = "1"}),
          {[](std::string_view) {}});
    });
    const double reached = number_after(out, "reached");
    fmt::print("| {}, {} | {:.2f} | {:.2f} | {:.1f} | {:.2f} | {:.3f} | {:.0f} | {:.0f} |\n",
               std::filesystem::path(alignment).stem().string(), model, peer.seconds, reached,
               peer.seconds / reached, whole.seconds, number_after(out, "value") - wanted,
               peer.peak_megabytes, whole.peak_megabytes);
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
