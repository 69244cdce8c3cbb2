#include "src/likelihood/ascertainment.h"

#include "felsen/ad.h"
#include "felsen/parameters.h"
#include "src/likelihood/loops.h"
#include "src/models/declaration.h"
#include "src/phylo/pattern_data.h"
#include "src/phylo/statistics.h"
#include "src/support/fail.h"
#include "src/support/strings.h"

namespace felsen {
namespace {

using ad::Value;
using ad::Values;

/// Below this, one minus the probability of the constant patterns has lost too many digits.
constexpr double kRarelyVariable = 1e-3;

/// The same probability as a sum of positive terms. For each node, category and state there, it
/// keeps the probability that the tips below differ, and that they all have each state.
Value by_recursion(const Value& topology, const Process& process) {
  const std::int64_t nodes = topology.shape()[0] + 1;
  const ad::Shape root = process.root.shape();
  const Value identity = ad::eye(root[1]);
  const Value edge_count = count_edges(topology);
  const auto step = [&](const Value& i, Values state) {
    auto [differ, agree, has_child] = take<3>(state);
    const Value edge = gather(topology, i);
    const Value child = gather(edge, 1);
    const Value parent = gather(edge, 2);
    const Value matrices = gather(process.transitions, gather(edge, 0));
    const Value new_differ = matmul(matrices, gather(differ, child));
    const Value new_agree = matmul(matrices, gather(agree, child));
    const Value old_agree = gather(agree, parent);
    const Value other_state = new_differ + matmul(new_agree, 1.0 - identity);
    const Value both_differ =
        gather(differ, parent) + expand_dims(sum(old_agree * other_state, 2), 2);
    const Value joins = gather(has_child, parent);
    return ad::values(
        scatter(std::move(differ), parent, where(joins, both_differ, new_differ)),
        scatter(std::move(agree), parent, where(joins, old_agree * new_agree, new_agree)),
        scatter(std::move(has_child), parent, true));
  };
  const Values end =
      ad::for_loop(edge_count, step,
                   ad::values(ad::zeros({nodes, root[0], root[1], 1}),
                              broadcast_to(identity, {nodes, root[0], root[1], root[1]}),
                              ad::full({nodes}, false)));
  return sum(process.root *
             squeeze(gather(end[0], gather(gather(topology, edge_count - 1), 2)), 2));
}

/// Whether some taxon allows several states, but not all.
bool has_ambiguity_code(const SitePatterns& patterns, std::size_t pattern) {
  for (std::size_t taxon = 0; taxon < patterns.taxa().size(); ++taxon) {
    const auto ruled_out = std::ranges::count(patterns.partials(taxon, pattern), 0.0);
    if (ruled_out > 0 && ruled_out + 1 < patterns.state_count()) return true;
  }
  return false;
}

}  // namespace

VariableSites::VariableSites(const SitePatterns& patterns, const EngineOptions& options)
    : constants_(constant_patterns(patterns), options) {
  const std::vector<double> shared = constant_partials(patterns);
  const std::size_t states = patterns.state_count();
  std::vector<std::size_t> constant;
  std::vector<std::size_t> by_ambiguity;
  for (std::size_t site = 0; site < patterns.pattern_of_site().size(); ++site) {
    const std::size_t pattern = patterns.pattern_of_site()[site];
    const std::span own = std::span(shared).subspan(pattern * states, states);
    if (std::ranges::max(own) < 1 || patterns.weights()[pattern] == 0) continue;
    constant.push_back(patterns.site_number(site) - 1);
    if (has_ambiguity_code(patterns, pattern)) by_ambiguity.push_back(constant.back());
  }
  if (constant.empty()) return;
  fail("Lewis's correction is for variable sites only, but {} {} {} constant{}",
       constant.size() > 1 ? "sites" : "site", shown_sites(constant),
       constant.size() > 1 ? "are" : "is",
       by_ambiguity.empty() ? ""
                            : "; at " + shown_sites(by_ambiguity) +
                                  " only ambiguity codes differ, and they allow the others' state");
}

Value VariableSites::log_probability(const Value& topology, const Process& process) const {
  // Adding one to each probability keeps the logarithm smooth for a state of frequency zero.
  Process shifted = process;
  shifted.invariant = ad::ones(process.root.shape().slice(1));
  if (process.invariant.defined()) shifted.invariant = shifted.invariant + process.invariant;
  const Value rest = 1.0 - sum(expm1(constants_.pattern_log_likelihoods(topology, shifted)));
  return log(ad::cond(
      rest < kRarelyVariable, [&] { return Values{by_recursion(topology, process)}; },
      [&] { return Values{rest}; })[0]);
}

ConstantSites::ConstantSites(const std::vector<double>& counts, const SitePatterns& patterns,
                             const EngineOptions& options)
    : counts_(ad::tensor(counts)), constants_(constant_patterns(patterns), options) {
  Parameter{"constant_sites", counts, Domain::kNonNegative, true}.validate();
  if (counts.size() != 1 && std::ssize(counts) != patterns.state_count()) {
    fail("{} states cannot have {} counts of constant sites", patterns.state_count(),
         counts.size());
  }
}

Value ConstantSites::log_likelihoods(const Value& topology, const Process& process) const {
  // A state of frequency zero is given some probability, so that the derivatives stay finite.
  const Value occurs = sum(process.root, 0) > 0.0;
  Process shifted = process;
  shifted.invariant = where(occurs, process.invariant.defined() ? process.invariant : 0.0, 1.0);
  Value each = where(occurs, constants_.pattern_log_likelihoods(topology, shifted), -kInfinity);
  if (counts_.shape()[0] == 1) each = logsumexp(each, 0);
  return where(counts_ > 0.0, each, 0.0);
}

}  // namespace felsen
