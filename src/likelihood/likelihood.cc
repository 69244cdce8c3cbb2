#include "felsen/likelihood.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <set>

#include "felsen/ad/ops.h"
#include "src/likelihood/batch.h"
#include "src/likelihood/blank_results.h"
#include "src/support/fail.h"
#include "src/support/limits.h"
#include "src/support/strings.h"
#include "src/support/threads.h"

namespace felsen {
namespace {

/// In taxa times patterns: smaller work ends before another thread could start.
constexpr std::size_t kSmallestSharedWork = 50'000;

}  // namespace

struct Likelihood::State {
  State(const std::vector<Partition>& partitions, const EngineOptions& options, const Warn& warn)
      : threads(options.threads), parameters({{"branch_lengths", {}, Domain::kNonNegative, true}}) {
    if (partitions.empty()) fail("there are no partitions");
    std::set<std::string> names;
    for (const Partition& partition : partitions) {
      if (!names.insert(partition.name).second ||
          (partition.name.empty() && partitions.size() > 1)) {
        fail("each partition needs a name of its own, and {} is empty or repeated",
             shown(partition.name));
      }
      if (partition.patterns.taxa() != partitions[0].patterns.taxa()) {
        fail("the partition {} has other taxa than the first", shown(partition.name));
      }
      add(partition, options, warn);
    }
    taxa_hash = std::hash<std::string>()(join(partitions[0].patterns.taxa(), std::string(1, '\0')));
  }

  void add(const Partition& partition, const EngineOptions& options, const Warn& warn) {
    const std::string place =
        partition.name.empty() ? "model" : "the partition " + shown(partition.name);
    const Warn placed = [&](const std::string& text) { tell(warn, "{}: {}", place, text); };
    at_place(place, [&] { programs.emplace_back(partition, options, placed); });
    positions.push_back({0});
    for (const Parameter& parameter : programs.back().likelihood.parameters()) {
      positions.back().push_back(parameters.size());
      parameters.push_back(parameter);
      of_models.list().push_back(parameter);
    }
    work += partition.patterns.size() * partition.patterns.taxa().size();
    site_states += partition.patterns.pattern_of_site().size() * partition.patterns.state_count();
    most_patterns = std::max(most_patterns, partition.patterns.size());
  }

  const Pruning& first_pruning() const { return programs[0].likelihood.pruning(); }

  void require_own(std::size_t hash) const {
    if (hash != taxa_hash) {
      fail("the topology was made for other taxa, or for another order of them");
    }
  }

  void check(const Parameters& given, std::size_t branches, const Request& request) const {
    if (given.list().size() != parameters.size()) {
      fail("there are {} parameters, not {}", given.list().size(), parameters.size());
    }
    std::size_t entries = 0;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      const Parameter& parameter = given.list()[i];
      const std::size_t size = i == 0 ? branches : parameters[i].values.size();
      if (parameter.name != parameters[i].name || parameter.values.size() != size) {
        fail("parameter {} must be {} with {} entries, and is {} with {}", i, parameters[i].name,
             size, parameter.name, parameter.values.size());
      }
      if (parameter.domain != parameters[i].domain) {
        fail("the domain of {} cannot change", parameter.name);
      }
      parameter.validate();
      if (parameter.is_free()) entries += size;
    }
    const std::size_t internal_nodes = branches + 1 - first_pruning().patterns().taxa().size();
    if ((request.ancestral_states && internal_nodes * site_states > limits::kResultEntries) ||
        (request.score_products && entries * most_patterns > limits::kResultEntries)) {
      fail("ancestral_states and score_products may each take {} numbers, and these data need more",
           limits::kResultEntries);
    }
  }

  Threads threads_for(std::size_t trees) const {
    return work * trees < kSmallestSharedWork ? Threads(1) : threads;
  }

  /// Spreads runs of trees over the threads, and calls `task` with the first and the count of each.
  template <class Task>
  void for_each_run(std::size_t trees, const Task& task) const {
    if (trees == 0) return;
    const Threads used = threads_for(trees);
    const std::size_t runs = std::min(trees, used.count() > 1 ? 16 * used.count() : 1);
    used.for_each(runs, [&](std::size_t run) {
      const std::size_t first = trees * run / runs;
      task(first, trees * (run + 1) / runs - first);
    });
  }

  /// Each partition is a task. Their results are added in a fixed order.
  std::vector<Evaluation> evaluate(std::span<const ad::Value> rows,
                                   std::span<const Parameters> given,
                                   const Request& request) const {
    std::vector<Evaluation> results;
    for (const Parameters& own : given) results.push_back(blank_result(own, request));
    std::vector<Batch> batches;
    for (std::size_t i = 0; i < programs.size(); ++i) {
      batches.emplace_back(programs[i], positions[i], rows, given);
    }
    threads_for(rows.size()).for_each(batches.size(), [&](std::size_t i) {
      batches[i].compute(request);
    });
    for (std::size_t tree = 0; tree < rows.size(); ++tree) {
      for (const Batch& batch : batches) batch.add_to(tree, results[tree]);
      results[tree].log_likelihood = nan_as_impossible(results[tree].log_likelihood);
    }
    return results;
  }

  Threads threads;
  std::vector<Parameter> parameters;
  Parameters of_models;
  std::deque<Programs> programs;
  /// For each partition, where its parameters stand in `parameters`.
  std::vector<std::vector<std::size_t>> positions;
  std::size_t taxa_hash = 0;
  std::size_t work = 0;
  std::size_t site_states = 0;
  std::size_t most_patterns = 0;
};

Likelihood::Likelihood(const Alignment& alignment, const Tree& tree, const Model& model,
                       const EngineOptions& options, const Warn& warn)
    : Likelihood({whole_partition(alignment, tree, model, warn)}, options, warn) {}

Likelihood::Likelihood(const std::vector<Partition>& partitions, const EngineOptions& options,
                       const Warn& warn)
    : state_(std::make_shared<const State>(partitions, options, warn)) {}

const Parameters& Likelihood::model_parameters() const { return state_->of_models; }

Parameters Likelihood::parameters(const Tree& tree) const {
  require_lengths(tree);
  Parameters all(state_->parameters);
  all.list()[0].values = tree.lengths();
  return all;
}

Topology Likelihood::topology(const Tree& tree) const {
  // Every tree without an only child fits in these rows, so one trace serves them all.
  const Pruning& pruning = state_->first_pruning();
  Topology topology;
  topology.rows_ =
      pruning.topology(tree, 2 * static_cast<int>(pruning.patterns().taxa().size()) - 2);
  topology.branch_count_ = tree.branch_count();
  topology.hash_ = state_->taxa_hash;
  return topology;
}

Evaluation Likelihood::evaluate(const Topology& topology, const Parameters& parameters,
                                const Request& request) const {
  return std::move(evaluate(std::span(&topology, 1), std::span(&parameters, 1), request)[0]);
}

std::vector<Evaluation> Likelihood::evaluate(std::span<const Topology> topologies,
                                             std::span<const Parameters> parameters,
                                             const Request& request) const {
  const std::size_t trees = topologies.size();
  if (parameters.size() != trees) {
    fail("{} topologies have {} sets of parameters", trees, parameters.size());
  }
  ad::Values rows;
  for (std::size_t tree = 0; tree < trees; ++tree) {
    state_->require_own(topologies[tree].hash_);
    state_->check(parameters[tree], topologies[tree].branch_count_, request);
    rows.push_back(topologies[tree].rows_);
  }
  std::vector<Evaluation> results(trees);
  state_->for_each_run(trees, [&](std::size_t first, std::size_t count) {
    std::ranges::move(state_->evaluate(std::span(rows).subspan(first, count),
                                       parameters.subspan(first, count), request),
                      results.data() + first);
  });
  return results;
}

std::vector<Evaluation> Likelihood::evaluate(std::span<const Tree> trees,
                                             const Request& request) const {
  std::vector<Evaluation> results(trees.size());
  state_->for_each_run(trees.size(), [&](std::size_t first, std::size_t count) {
    ad::Values rows;
    std::vector<Parameters> values;
    std::vector<std::size_t> usable;
    for (std::size_t i = first; i < first + count; ++i) {
      try {
        const Topology shape = topology(trees[i]);
        Parameters own = parameters(trees[i]);
        state_->check(own, shape.branch_count_, request);
        rows.push_back(shape.rows_);
        values.push_back(std::move(own));
        usable.push_back(i);
      } catch (const InputError& error) {
        results[i] = {.log_likelihood = std::nan(""), .error = error.what()};
      }
    }
    if (usable.empty()) return;
    std::vector<Evaluation> done = state_->evaluate(rows, values, request);
    for (std::size_t i = 0; i < usable.size(); ++i) results[usable[i]] = std::move(done[i]);
  });
  return results;
}

Evaluation Likelihood::evaluate(const Tree& tree, const Request& request) const {
  return evaluate(topology(tree), parameters(tree), request);
}

ad::Value Likelihood::operator()(const Topology& topology, const ad::Values& parameters) const {
  state_->require_own(topology.hash_);
  const auto branches = static_cast<std::int64_t>(topology.branch_count_);
  ad::Types wanted;
  ad::Types given;
  for (const Parameter& parameter : state_->parameters) {
    wanted.push_back({ad::DType::kF64, {wanted.empty() ? branches : std::ssize(parameter.values)}});
  }
  for (const ad::Value& x : parameters) given.push_back(x.type());
  if (given != wanted) {
    throw ad::Error(
        fmt::format("the likelihood takes {}, not {}", to_string(wanted), to_string(given)));
  }
  const ad::Value lengths =
      ad::concat({parameters[0], ad::zeros({topology.rows_.shape()[0] - branches})});
  ad::Value total = 0.0;
  for (std::size_t i = 0; i < state_->programs.size(); ++i) {
    ad::Values own;
    for (const std::size_t position : state_->positions[i]) {
      own.push_back(position == 0 ? lengths : parameters[position]);
    }
    total = total + state_->programs[i].likelihood.log_likelihood(topology.rows_, own);
  }
  return total;
}

}  // namespace felsen
