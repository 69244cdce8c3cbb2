// The whole likelihood as one operation of the framework, with its first two derivatives.
//
// The operands are the topology, the parameters and, for a Hessian-vector product, a direction for
// each marked parameter. The results are those that the `Order` names: the value, then one vector
// per marked parameter for the gradient, then the same for the product. Each rule uses the next
// order, and those beyond the last come from the definition.

#include <fmt/core.h>

#include <algorithm>

#include "felsen/ad.h"
#include "src/ad/lists.h"
#include "src/ad/ops/derivatives.h"
#include "src/likelihood/whole_likelihood.h"

namespace felsen {
namespace {

using ad::Mask;
using ad::Value;
using ad::Values;

extern const ad::Primitive kLikelihood;

struct Use {
  std::shared_ptr<const WholeLikelihood> whole;
  Order order;
  Mask marked;

  bool has_hvp() const { return order == Order::kHvp || order == Order::kOnlyHvp; }
};

/// Lists have an entry for each parameter, which in `direction` is `Value()` unless it is marked.
struct Operands {
  Operands(const Use& use, Values all) : direction(ad::split_off(all, 1 + use.marked.size())) {
    parameters = ad::split_off(all, 1);
    topology = all[0];
    if (use.has_hvp()) direction = ad::unpacked(std::move(direction), use.marked);
  }

  Value topology;
  Values parameters;
  Values direction;
};

/// Likewise.
struct Results {
  Value value;
  Values gradient;
  Values hvp;

  Values list(const Use& use) const {
    Values products = use.has_hvp() ? ad::packed(hvp, use.marked) : Values();
    if (use.order == Order::kOnlyHvp) return products;
    return ad::joined({value}, ad::packed(gradient, use.marked), products);
  }
};

/// Of the same operands at another order. `Value()` in the direction is zero.
Results compute(const Use& use, const Operands& operands, Values direction = {}) {
  if (use.has_hvp())
    direction = ad::Zeros(operands.parameters, use.marked).fill(std::move(direction));
  Values all = kLikelihood.bind(ad::joined({operands.topology}, operands.parameters, direction),
                                ad::Attribute::of(use));
  Results results;
  if (use.has_hvp()) {
    results.hvp = ad::unpacked(ad::split_off(all, all.size() - direction.size()), use.marked);
  }
  if (all.empty()) return results;
  results.gradient = ad::unpacked(ad::split_off(all, 1), use.marked);
  results.value = all[0];
  return results;
}

ad::Types infer(const ad::Attribute& attribute, const ad::Types& operands) {
  const Use& use = attribute.as<Use>();
  ad::Types types(use.order == Order::kOnlyHvp ? 0 : 1);
  for (int copy = 0; copy < (use.order == Order::kHvp ? 2 : 1); ++copy) {
    for (std::size_t i = 0; i < use.marked.size(); ++i) {
      if (use.marked[i]) types.push_back(operands[1 + i]);
    }
  }
  return types;
}

void require_a_length_each(const Operands& operands) {
  const std::span<const std::int64_t> rows = operands.topology.integers();
  for (std::size_t i = 0; i < rows.size(); i += operands.topology.shape()[1]) {
    if (rows[i] < operands.parameters[0].shape()[0]) continue;
    throw ad::Error(fmt::format("likelihood: the topology has a branch {}, and the lengths are {}",
                                rows[i], to_string(operands.parameters[0].type())));
  }
}

void kernel(ad::Launch& launch) {
  const Use& use = launch.attribute.as<Use>();
  const Operands operands(use, {launch.operands.begin(), launch.operands.end()});
  require_a_length_each(operands);
  const auto allows = [](const ParameterTable::Row& row, const Value& x) {
    return row.allows(x.doubles());
  };
  if (!std::ranges::equal(use.whole->table().rows(), operands.parameters, allows)) {
    for (std::size_t i = 0; i < launch.results.size(); ++i) {
      std::ranges::fill(launch.allocate(i), launch.types[i].shape.rank() == 0 ? -kInfinity : NAN);
    }
    return;
  }

  const Derivatives sums = use.whole->differentiate(use.order, use.marked, operands.topology,
                                                    operands.parameters, operands.direction);
  std::size_t next = 0;
  const auto write = [&](const std::vector<std::vector<double>>& vectors) {
    for (std::size_t i = 0; i < vectors.size(); ++i) {
      if (use.marked[i]) std::ranges::copy(vectors[i], launch.allocate(next++).begin());
    }
  };
  if (use.order != Order::kOnlyHvp) {
    launch.allocate(next++)[0] = sums.value;
    write(sums.gradient);
  }
  write(sums.hvp);
}

/// Only the products need one.
Values define(const ad::Attribute& attribute, Values all) {
  const Use& use = attribute.as<Use>();
  const Operands operands(use, std::move(all));
  const auto total = [&](Values varied) {
    return use.whole->define(operands.topology,
                             ad::replaced(operands.parameters, std::move(varied), use.marked));
  };
  ad::Duals both = ad::jvp(ad::value_and_grad(total), ad::packed(operands.parameters, use.marked),
                           ad::packed(operands.direction, use.marked));
  const Values gradient = ad::unpacked(ad::split_off(both.primals, 1), use.marked);
  return Results{both.primals[0], gradient,
                 ad::unpacked(ad::split_off(both.tangents, 1), use.marked)}
      .list(use);
}

/// The same with more parameters marked, which `more` says by operand.
Use widened(const Use& use, Order order, const Mask& more) {
  Use wider{use.whole, order, use.marked};
  ad::widen(wider.marked, {more.begin() + 1, more.end()});
  return wider;
}

ad::Duals push_forward(ad::Call call, Values tangents) {
  const Use& use = call.attribute.as<Use>();
  const Order next = use.order == Order::kValue ? Order::kGradient : Order::kHvp;
  const Use wider = widened(use, next, ad::defined_in(tangents));
  tangents.erase(tangents.begin());
  const Results results = compute(wider, Operands(use, std::move(call.operands)),
                                  wider.has_hvp() ? tangents : Values());

  Value slope;
  for (std::size_t i = 0; i < tangents.size(); ++i) {
    if (tangents[i].defined()) ad::accumulate(slope, sum(results.gradient[i] * tangents[i]));
  }
  return {results.list(use), Results{slope, results.hvp}.list(use)};
}

/// The gradient is computed at once, which costs less than the value now and both later.
ad::Recorded record(ad::Call call, const Mask& active) {
  const Use& use = call.attribute.as<Use>();
  const Operands operands(use, std::move(call.operands));
  const Results results = compute(widened(use, Order::kGradient, active), operands);

  auto pullback = [use, active, operands, gradient = results.gradient](ad::Cotangents& cotangents) {
    const Values of_gradient = ad::split_off(cotangents.outputs, 1);
    const Value& of_value = cotangents.outputs[0];
    Values products(gradient.size());
    if (ad::any(ad::defined_in(of_gradient))) {
      products = compute(widened(use, Order::kOnlyHvp, active), operands,
                         ad::unpacked(of_gradient, use.marked))
                     .hvp;
    }
    for (std::size_t i = 0; i < gradient.size(); ++i) {
      if (!active[1 + i]) continue;
      if (of_value.defined()) cotangents.add(1 + i, gradient[i] * of_value);
      cotangents.add(1 + i, products[i]);
    }
  };
  return {results.list(use), std::move(pullback), {}};
}

ad::Rules make_rules() {
  ad::Rules rules = ad::with_definition({"likelihood", infer, kernel}, define);
  rules.jvp = [by_definition = rules.jvp](ad::Call call, Values tangents) {
    return call.attribute.as<Use>().has_hvp() ? by_definition(std::move(call), std::move(tangents))
                                              : push_forward(std::move(call), std::move(tangents));
  };
  rules.vjp = [by_definition = rules.vjp](ad::Call call, const Mask& active) {
    return call.attribute.as<Use>().has_hvp() ? by_definition(std::move(call), active)
                                              : record(std::move(call), active);
  };
  return rules;
}

const ad::Primitive kLikelihood(make_rules());

}  // namespace

Value bind_likelihood(std::shared_ptr<const WholeLikelihood> whole, const Value& topology,
                      const Values& parameters) {
  return kLikelihood(
      ad::joined({topology}, parameters),
      ad::Attribute::of(Use{std::move(whole), Order::kValue, Mask(parameters.size())}));
}

}  // namespace felsen
