#include "felsen/likelihood.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "src/ad/value_state.h"
#include "src/likelihood/evaluation.h"
#include "src/likelihood/topology.h"
#include "src/likelihood/whole_likelihood.h"
#include "src/support/fail.h"

namespace felsen {
namespace {

void require_shapes(const ParameterTable& table, const ad::Values& parameters,
                    std::int64_t lengths) {
  ad::Types wanted;
  for (const ParameterTable::Row& row : table.rows()) {
    wanted.push_back({ad::DType::kF64, {wanted.empty() ? lengths : std::ssize(row.values)}});
  }
  if (const ad::Types given = ad::types_of(parameters); given != wanted) {
    throw ad::Error(
        fmt::format("the likelihood takes {}, not {}", to_string(wanted), to_string(given)));
  }
}

/// How many lengths there are, if they are a vector of at most `most`.
std::int64_t count_lengths(const ad::Values& parameters, std::int64_t most) {
  const bool is_vector = !parameters.empty() && parameters[0].rank() == 1;
  return is_vector ? std::clamp<std::int64_t>(parameters[0].shape()[0], 1, most) : most;
}

}  // namespace

Likelihood::Likelihood(const Alignment& alignment, const Tree& tree, const Model& model,
                       const EngineOptions& options, const Warn& warn)
    : Likelihood(make_partitions_for(alignment, tree, {{.model = model}}, warn), options, warn) {
  whole_->marks_of(tree, warn);
}

Likelihood::Likelihood(const std::vector<Partition>& partitions, const EngineOptions& options,
                       const Warn& warn)
    : Likelihood(partitions, options, warn, ProcessGroup()) {}

Likelihood::Likelihood(const std::vector<Partition>& partitions, const EngineOptions& options,
                       const Warn& warn, const ProcessGroup& processes)
    : whole_(std::make_shared<const WholeLikelihood>(partitions, options, warn, processes)) {}

const std::vector<Partition>& Likelihood::partitions() const { return whole_->partitions(); }
const EngineOptions& Likelihood::options() const { return whole_->options(); }
const ProcessGroup& Likelihood::processes() const { return whole_->processes(); }
const Parameters& Likelihood::model_parameters() const { return whole_->model_parameters(); }

const Pruning& Likelihood::pruning(std::size_t partition) const {
  return whole_->part(partition).pruning();
}

SubstitutionProcess Likelihood::process(const ad::Values& parameters, std::size_t partition) const {
  require_shapes(whole_->table(), parameters, count_lengths(parameters, INT32_MAX));
  return whole_->part(partition).process(whole_->of_partition(partition, parameters), {});
}

std::vector<SitePlace> Likelihood::sites() const {
  std::vector<SitePlace> places;
  for (std::size_t i = 0; i < partitions().size(); ++i) {
    const SitePatterns& patterns = partitions()[i].patterns;
    for (std::size_t site = 0; site < patterns.pattern_of_site().size(); ++site) {
      places.push_back({patterns.site_number(site), i, site});
    }
  }
  std::ranges::stable_sort(places, {}, &SitePlace::number);
  return places;
}

Parameters Likelihood::parameters(const Tree& tree) const {
  require_lengths(tree);
  Parameters all = whole_->table().parameters();
  all.list()[0].values = tree.lengths();
  return all;
}

bool Likelihood::can_test_selection() const { return whole_->has_grid(); }

Topology Likelihood::topology(const Tree& tree) const { return topology(tree, {}); }

Topology Likelihood::topology(const Tree& tree, const Warn& warn) const {
  // Every tree without an only child fits in these rows, so one trace serves them all.
  const int rows = 2 * static_cast<int>(pruning().patterns().taxa().size()) - 2;
  Topology topology;
  topology.rows_ = with_marks(pruning().topology(tree, rows), whole_->marks_of(tree, warn));
  topology.branch_count_ = tree.branch_count();
  topology.hash_ = whole_->hash();
  return topology;
}

void Likelihood::require_own(const Topology& topology) const {
  if (topology.hash_ != whole_->hash()) {
    fail("the topology was made for other taxa, another order of them, or other marks");
  }
}

Evaluation Likelihood::evaluate(const Topology& topology, const Parameters& parameters,
                                const Request& request) const {
  require_own(topology);
  return evaluate_tree(*whole_, topology.rows_, topology.branch_count_, parameters, request);
}

std::vector<Evaluation> Likelihood::evaluate(std::span<const Topology> topologies,
                                             std::span<const Parameters> parameters,
                                             const Request& request) const {
  if (parameters.size() != topologies.size()) {
    fail("{} topologies have {} sets of parameters", topologies.size(), parameters.size());
  }
  std::vector<Evaluation> results(topologies.size());
  whole_->for_each_tree(results.size(), [&](std::size_t i) {
    results[i] = evaluate(topologies[i], parameters[i], request);
  });
  return results;
}

std::vector<Evaluation> Likelihood::evaluate(std::span<const Tree> trees,
                                             const Request& request) const {
  std::vector<Evaluation> results(trees.size());
  whole_->for_each_tree(trees.size(), [&](std::size_t i) {
    try {
      results[i] = evaluate(trees[i], request);
    } catch (const InputError& error) {
      results[i] = {.log_likelihood = std::nan(""), .error = error.what()};
    }
  });
  return results;
}

Evaluation Likelihood::evaluate(const Tree& tree, const Request& request) const {
  const Topology shape = topology(tree);
  return evaluate(shape, parameters(tree), request);
}

void Likelihood::require_possible(const Topology& topology, const Parameters& parameters) const {
  const Evaluation each = evaluate(topology, parameters, {.site_log_likelihoods = true});
  if (std::isfinite(each.log_likelihood)) return;
  for (const auto& [number, partition, site] : sites()) {
    if (!std::isinf(each.sites[partition].log_likelihoods[site])) continue;
    fail(
        "site {} has probability zero on this tree: a branch of length zero, or a rate or "
        "frequency of zero, rules it out",
        number);
  }
  fail("the log-likelihood is beyond the range of numbers");
}

ad::Value Likelihood::operator()(const Topology& topology, const ad::Values& parameters) const {
  require_own(topology);
  require_shapes(whole_->table(), parameters, static_cast<std::int64_t>(topology.branch_count_));
  return bind_likelihood(whole_, topology.rows_, parameters);
}

ad::Value Likelihood::operator()(const ad::Value& topology, const ad::Values& parameters) const {
  const std::int64_t columns = whole_->uses_marks() ? 4 : 3;
  if (topology.dtype() != ad::DType::kI64 || topology.rank() != 2 || topology.shape()[0] < 1 ||
      topology.shape()[1] != columns) {
    throw ad::Error(fmt::format("the likelihood takes a topology i64[rows,{}], not {}", columns,
                                to_string(topology.type())));
  }
  require_shapes(whole_->table(), parameters, count_lengths(parameters, topology.shape()[0]));
  return bind_likelihood(whole_, topology, parameters);
}

}  // namespace felsen
