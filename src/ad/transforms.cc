#include "felsen/ad/transforms.h"

#include <fmt/format.h>

#include "felsen/ad/control.h"
#include "felsen/ad/ops.h"
#include "src/ad/forward.h"
#include "src/ad/lists.h"
#include "src/ad/ops/derivatives.h"
#include "src/ad/ops/extents.h"
#include "src/ad/reverse.h"

namespace felsen::ad {
namespace {

Mask reals_in(const Values& xs) {
  Mask mask;
  for (const Value& x : xs) mask.push_back(x.defined() && x.dtype() == DType::kF64);
  return mask;
}

/// Calls `row` on each tensor that is shaped like `x` and has a single one, and stacks its results
/// along the axes of `x`.
Values over_basis(const Value& x, const char* user, const std::function<Values(Value)>& row) {
  const Shape& shape = x.shape();
  if (!shape.is_static()) {
    throw Error(fmt::format("{}: the shape of {} must be known", user, to_string(x.type())));
  }
  const auto one = [&](const Values& position) {
    return row(reshape(scatter(zeros({shape.size()}), position[0], 1.0), shape));
  };
  Values blocks = map(one, {arange(shape.size())});
  for (Value& block : blocks) {
    if (block.defined()) block = reshape(block, unflattened(shape, block));
  }
  return blocks;
}

Values only(std::size_t position, Value x, std::size_t count) {
  Values list(count);
  list[position] = std::move(x);
  return list;
}

}  // namespace

VjpResult vjp(const Callable& f, Values arguments) {
  const Mask active = reals_in(arguments);
  const Zeros zeros(arguments, active);
  Recorded recorded = record(f, std::move(arguments), active);
  auto pullback = [=, outputs = recorded.outputs,
                   backward = std::move(recorded.pullback)](Values seeds) {
    require_derivatives("pullback", outputs, seeds);
    Cotangents cotangents{std::move(seeds), Values(active.size())};
    backward(cotangents);
    return unpacked(zeros.fill(std::move(cotangents.inputs)), active);
  };
  return {std::move(recorded.outputs), std::move(pullback)};
}

Duals jvp(const Callable& f, Values arguments, Values tangents) {
  require_derivatives("jvp", arguments, tangents);
  Duals duals = push_forward(f, std::move(arguments), std::move(tangents));
  const Mask reals = reals_in(duals.primals);
  duals.tangents = unpacked(Zeros(duals.primals, reals).fill(std::move(duals.tangents)), reals);
  return duals;
}

Callable value_and_grad(ScalarFunction f) {
  return [f = std::move(f)](Values arguments) {
    const VjpResult result =
        vjp([&](Values xs) { return values(f(std::move(xs))); }, std::move(arguments));
    const Type& type = result.outputs[0].type();
    if (type != Type{DType::kF64, {}}) {
      throw Error(fmt::format("grad: the function returned {}, not f64[]", to_string(type)));
    }
    return joined(result.outputs, result.pullback(values(1.0)));
  };
}

Callable grad(ScalarFunction f) {
  return [both = value_and_grad(std::move(f))](Values arguments) {
    Values results = both(std::move(arguments));
    return split_off(results, 1);
  };
}

Values hvp(const ScalarFunction& f, Values arguments, Values direction) {
  return jvp(grad(f), std::move(arguments), std::move(direction)).tangents;
}

std::vector<Values> jacobian(const Callable& f, const Values& arguments) {
  const VjpResult result = vjp(f, arguments);
  const Mask reals = reals_in(result.outputs);
  std::vector<Values> blocks(reals.size(), Values(arguments.size()));
  for (std::size_t i = 0; i < reals.size(); ++i) {
    if (!reals[i]) continue;
    blocks[i] = over_basis(result.outputs[i], "jacobian", [&](Value seed) {
      return result.pullback(only(i, std::move(seed), reals.size()));
    });
  }
  return blocks;
}

std::vector<Values> hessian(const ScalarFunction& f, const Values& arguments) {
  const Mask reals = reals_in(arguments);
  std::vector<Values> blocks(reals.size(), Values(reals.size()));
  for (std::size_t i = 0; i < reals.size(); ++i) {
    if (!reals[i]) continue;
    blocks[i] = over_basis(arguments[i], "hessian", [&](Value direction) {
      return hvp(f, arguments, only(i, std::move(direction), reals.size()));
    });
  }
  return blocks;
}

}  // namespace felsen::ad
