// What can be computed for a partition, each as one traced function.

#include "felsen/ad.h"
#include "src/ad/lists.h"
#include "src/likelihood/partition_likelihood.h"
#include "src/likelihood/topology.h"

namespace felsen {
namespace {

using ad::Value;
using ad::Values;

Values split_like(const Value& flat, const Values& like) {
  std::vector<std::int64_t> sizes;
  for (const Value& x : like) sizes.push_back(x.shape()[0]);
  return split(flat, sizes);
}

/// Classes merge the patterns in reverse mode, so each pattern's gradient is found forwards.
Value score_products(const ad::ScalarFunction& by_pattern, const Value& flat,
                     const Value& weights) {
  const auto along_entry = [&](const Values& entry) {
    const Value direction = scatter(ad::zeros(flat.shape()), entry[0], 1.0);
    return ad::jvp([&](Values x) { return Values{by_pattern(std::move(x))}; }, {flat}, {direction})
        .tangents;
  };
  const Value scores = ad::map(along_entry, {ad::arange(flat.shape()[0])})[0];
  return -matmul(scores * weights, scores, {.right = true});
}

}  // namespace

Values PartitionLikelihood::define(Quantity quantity, const ad::Mask& marked,
                                   Values arguments) const {
  const Values direction = ad::split_off(arguments, 1 + marked.size());
  const Values all = ad::split_off(arguments, 1);
  const Value& topology = arguments[0];
  const Values free = ad::packed(all, marked);
  const auto total = [&](Values varied) {
    return log_likelihood(topology, ad::replaced(all, std::move(varied), marked));
  };

  switch (quantity) {
    case Quantity::kValue:
      return {total(free)};
    case Quantity::kGradient:
      return ad::value_and_grad(total)(free);
    case Quantity::kHvp: {
      ad::Duals both = ad::jvp(ad::value_and_grad(total), free, direction);
      return ad::joined(std::move(both.primals), ad::split_off(both.tangents, 1));
    }
    case Quantity::kHessian:
      return ad::hessian([&](const Values& flat) { return total(split_like(flat[0], free)); },
                         {ad::concat(free)})[0];
    case Quantity::kScoreProducts: {
      const auto by_pattern = [&](const Values& flat) {
        const Values at = ad::replaced(all, split_like(flat[0], free), marked);
        Value each = pattern_log_likelihoods(topology, at);
        if (!constant_sites_) return each;
        const auto [edges, along] = operands(topology, at);
        return ad::concat({each, constant_sites_->log_likelihoods(edges, along)});
      };
      Value weights = ad::tensor(pruning_.patterns().weights());
      if (constant_sites_) weights = ad::concat({weights, constant_sites_->counts()});
      return {score_products(by_pattern, ad::concat(free), weights)};
    }
    case Quantity::kPatternLogLikelihoods:
      return {pattern_log_likelihoods(topology, all)};
    case Quantity::kPatternRates:
      return {pattern_rates(topology, all)};
    case Quantity::kPatternClasses: {
      const MarkedEdges tree(topology);
      return {softmax(class_terms(tree.edges, process(all, tree.marks), model_.classes(), all[0]))};
    }
    case Quantity::kAncestralStates:
      break;
  }
  const auto [edges, along] = operands(topology, all);
  return {pruning_.ancestral_states(edges, along)};
}

Values PartitionLikelihood::compute(Quantity quantity, const ad::Mask& marked,
                                    Values arguments) const {
  if (quantity == Quantity::kHessian) {
    if (Value hessian = hessian_by_blocks(marked, arguments); hessian.defined()) return {hessian};
  }
  std::unique_lock lock(mutex_);
  auto found = functions_.find({quantity, marked});
  if (found == functions_.end()) {
    const auto body = std::bind_front(&PartitionLikelihood::define, this, quantity, marked);
    found = functions_.try_emplace({quantity, marked}, body, "likelihood").first;
  }
  lock.unlock();

  const ad::RunEagerly eagerly(engine_ == Engine::kEager);
  return found->second(std::move(arguments));
}

}  // namespace felsen
