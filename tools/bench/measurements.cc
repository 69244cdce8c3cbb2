#include "tools/bench/measurements.h"

#include <fmt/core.h>

#include <stdexcept>

#include "src/likelihood/pruning_data.h"
#include "tools/bench/timing.h"

namespace felsen::bench {
namespace {

Peer fastest_that_agrees(const char* name, const std::vector<std::function<Peer()>>& settings,
                         const PeerTree& tree, const std::vector<double>& lengths,
                         double expected) {
  Peer best;
  double found = 0;
  for (const auto& make : settings) {
    Peer peer = make();
    found = peer(tree, lengths);
    if (!agree(found, expected)) continue;
    const auto timed = [&](Peer& which) { return Contender{[&] { which(tree, lengths); }}; };
    const std::vector<double> times =
        best ? time_interleaved({timed(peer), timed(best)}, 3) : std::vector{0.0, 1.0};
    if (times[0] < times[1]) best = std::move(peer);
  }
  if (!best) {
    throw std::runtime_error(fmt::format("{} gives {}, and felsen {}", name, found, expected));
  }
  return best;
}

/// The rows of the internal nodes, and of all nodes.
std::pair<double, double> count_rows(const Workload& workload) {
  const PruningData data(workload.patterns, Threads(1));
  const auto schedule = data.schedule(Pruning(workload.patterns).topology(workload.trees[0]));
  std::pair<double, double> rows;
  for (const kernels::Shard& shard : schedule->shards) {
    for (const kernels::PlannedNode& node : shard.nodes) {
      const auto count = static_cast<double>(node.is_dense ? shard.patterns : node.row_count);
      if (!node.is_tip()) rows.first += count;
      rows.second += count;
    }
  }
  return rows;
}

}  // namespace

Repeated::Repeated(const Workload& workload, Wants wants, const EngineOptions& options)
    : likelihood_(workload.likelihood(options)),
      topology_(likelihood_.topology(workload.trees[0])),
      parameters_(likelihood_.parameters(workload.trees[0])),
      lengths_(workload.trees[0]) {
  request_.gradient = wants == Wants::kBranchGradient || wants == Wants::kFullGradient;
  request_.ancestral_states = wants == Wants::kAncestralStates;
  if (wants == Wants::kHvp) request_.direction = parameters_;
  if (wants != Wants::kBranchGradient) return;
  for (std::size_t i = 1; i < parameters_.list().size(); ++i) {
    parameters_.fix(parameters_.list()[i].name);
  }
}

double Repeated::operator()() {
  parameters_["branch_lengths"] = lengths_.next();
  return likelihood_.evaluate(topology_, parameters_, request_).log_likelihood;
}

Comparison compare_with_peers(const Workload& workload, const LibpllBuild& build,
                              bool times_graph_engine, int turns) {
  using enum Repeated::Wants;
  const Tree& tree = workload.trees[0];
  const PeerProblem problem(workload);
  const PeerTree joins(workload, tree);
  const double expected = Repeated(workload, kValue)();
  const LibpllBuild of_system;
  ChangingLengths lengths(tree);
  std::vector<Contender> contenders;
  for (const auto& [name, settings] : {std::pair("libpll", build.settings(problem)),
                                       std::pair("libpll", of_system.settings(problem)),
                                       std::pair("BEAGLE", beagle_settings(problem))}) {
    const Peer peer = fastest_that_agrees(name, settings, joins, tree.lengths(), expected);
    contenders.push_back({[&, peer] { peer(joins, lengths.next()); }});
  }
  const auto enter = [&](Repeated call) {
    if (!agree(call(), expected)) throw std::runtime_error("felsen disagrees with itself");
    contenders.push_back({std::move(call)});
  };
  for (const Repeated::Wants wants :
       {kValue, kBranchGradient, kFullGradient, kHvp, kAncestralStates}) {
    enter({workload, wants});
  }
  if (times_graph_engine) enter({workload, kFullGradient, {.engine = Engine::kGraph}});
  std::vector<double> t = time_interleaved(contenders, turns);
  t.push_back(0);

  const auto [classes, rows] = count_rows(workload);
  const auto per_row =
      static_cast<double>(problem.category_rates.size() * problem.rate_matrix.size());
  return {workload.name,
          t[0],
          t[1],
          t[2],
          t[3],
          t[4],
          t[5],
          t[6],
          t[7],
          t[8],
          classes / static_cast<double>(joins.joins.size() * workload.patterns.size()),
          rows * per_row};
}

ManyTrees time_many_trees(const Workload& workload, int turns) {
  const std::vector<Tree>& trees = workload.trees;
  const auto gradients = [](const Likelihood& likelihood, const std::vector<Tree>& batch) {
    return likelihood.evaluate(batch, {.gradient = true});
  };
  // A new object has planned no tree. It is traced on another topology first.
  const Tree ladder = random_tree(static_cast<int>(workload.patterns.taxa().size()), true);
  std::vector<std::string> labels = workload.patterns.taxa();
  labels.resize(ladder.labels().size());
  const std::vector<Tree> other(trees.size(), Tree(ladder.parents(), ladder.lengths(), labels));
  std::optional<Likelihood> fresh;
  const auto on_threads = [&](int threads) {
    return Contender{[&] { gradients(fresh.value(), trees); },
                     [&, threads] {
                       gradients(fresh.emplace(workload.likelihood({.threads = threads})), other);
                     }};
  };

  const PeerProblem problem(workload);
  std::vector<PeerTree> joins;
  joins.reserve(trees.size());
  for (const Tree& tree : trees) joins.emplace_back(workload, tree);
  const std::vector<Evaluation> expected = gradients(workload.likelihood(), trees);
  const LibpllBuild build;
  Peer libpll = fastest_that_agrees("libpll", build.settings(problem), joins[0], trees[0].lengths(),
                                    expected[0].log_likelihood);
  const auto all_in_libpll = [&] {
    for (std::size_t i = 0; i < trees.size(); ++i) {
      if (agree(libpll(joins[i], trees[i].lengths()), expected[i].log_likelihood)) continue;
      throw std::runtime_error(fmt::format("libpll and felsen disagree on tree {}", i));
    }
  };
  const std::vector<double> t =
      time_interleaved({{all_in_libpll}, on_threads(1), on_threads(2)}, turns);
  const auto count = static_cast<double>(trees.size());
  return {t[0] / count, t[1] / count, t[2] / count};
}

}  // namespace felsen::bench
