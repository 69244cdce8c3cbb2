#include "src/likelihood/programs.h"

#include "felsen/ad.h"
#include "src/ad/lists.h"

namespace felsen {
namespace {

using ad::Value;
using ad::Values;

/// Cuts a vector into pieces like `like`.
Values cut_like(const Value& flat, const Values& like) {
  Values pieces;
  std::int64_t start = 0;
  for (const Value& x : like) {
    pieces.push_back(gather(flat, ad::arange(x.shape()[0]) + start));
    start += x.shape()[0];
  }
  return pieces;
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

Values Programs::for_one_tree(Quantity quantity, const ad::Mask& is_free, Values arguments) const {
  const Values direction = ad::split_off(arguments, 1 + is_free.size());
  const Values all = ad::split_off(arguments, 1);
  const Value& topology = arguments[0];
  const Values free = ad::packed(all, is_free);
  const auto with_fixed = [&](Values varied) {
    Values parameters = ad::unpacked(std::move(varied), is_free);
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (!is_free[i]) parameters[i] = all[i];
    }
    return parameters;
  };
  const auto total = [&](Values varied) {
    return likelihood.log_likelihood(topology, with_fixed(std::move(varied)));
  };

  switch (quantity) {
    case Quantity::kValue:
      return {total(free)};
    case Quantity::kGradient:
      return ad::value_and_grad(total)(free);
    case Quantity::kHvp:
      return ad::hvp(total, free, direction);
    case Quantity::kHessian:
      return ad::hessian([&](const Values& flat) { return total(cut_like(flat[0], free)); },
                         {ad::concat(free)})[0];
    case Quantity::kScoreProducts: {
      const auto by_pattern = [&](const Values& flat) {
        return likelihood.pattern_log_likelihoods(topology, with_fixed(cut_like(flat[0], free)));
      };
      const Value weights = ad::tensor(likelihood.pruning().patterns().weights());
      return {score_products(by_pattern, ad::concat(free), weights)};
    }
    case Quantity::kPatternLogLikelihoods:
      return {likelihood.pattern_log_likelihoods(topology, all)};
    case Quantity::kPatternRates:
      return {likelihood.pattern_rates(topology, all)};
    case Quantity::kAncestralStates:
      break;
  }
  return {likelihood.ancestral_states(topology, all)};
}

Values Programs::run(Quantity quantity, const ad::Mask& is_free, Values arguments) const {
  std::unique_lock lock(mutex_);
  auto found = functions_.find({quantity, is_free});
  if (found == functions_.end()) {
    const auto over_trees = [=, this](const Values& batch) {
      return ad::map([&](Values one) { return for_one_tree(quantity, is_free, std::move(one)); },
                     batch);
    };
    found = functions_.try_emplace({quantity, is_free}, over_trees, "likelihood").first;
  }
  lock.unlock();
  const ad::RunEagerly eagerly(engine_ == Engine::kEager);
  return found->second(std::move(arguments));
}

}  // namespace felsen
