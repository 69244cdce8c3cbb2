#include "src/likelihood/native.h"

#include "felsen/ad/ops.h"
#include "src/ad/kernel_family.h"
#include "src/ad/lists.h"
#include "src/kernels/prune.h"

namespace felsen {
namespace {

using ad::Value;
using ad::Values;
using DataPtr = std::shared_ptr<const PruningData>;

enum Operand : std::uint8_t { kTopology, kTransitions, kRoot, kInvariant, kTips };

void kernel(const ad::KernelPass& pass) {
  const PruningData& data = *pass.attribute.as<DataPtr>();
  const ad::Shape& transitions = pass.operands[kTransitions].shape();
  kernels::PruningArrays arrays{
      .has_tangents = pass.has_tangents,
      .branches = static_cast<std::size_t>(transitions[0]),
      .categories = static_cast<std::size_t>(transitions[1]),
      .states = static_cast<std::size_t>(transitions[2]),
      .matrices = pass.inputs[kTransitions],
      .root = pass.inputs[kRoot],
      .tips = pass.inputs[kTips],
      .patterns = {.invariant = pass.inputs[kInvariant],
                   .log_likelihoods = pass.result,
                   .weights = pass.seed},
  };

  const kernels::Scratch scratch(pass.has_tangents);
  const auto wanted_or_not = [&](Operand operand) {
    return pass.cotangents[operand] ? pass.cotangents[operand]
                                    : scratch.take(pass.operands[operand].shape().size());
  };
  if (pass.seed) {
    arrays.matrix_adjoints = wanted_or_not(kTransitions);
    arrays.root_adjoints = pass.cotangents[kRoot];
    arrays.patterns.invariant_adjoints = wanted_or_not(kInvariant);
    arrays.tip_adjoints = pass.cotangents[kTips];
  }
  kernels::prune(data.tips, *data.schedule(pass.operands[kTopology]), arrays, data.threads);
}

const ad::KernelFamily kPruning({
    .name = "pruning",
    .infer = [](const ad::Attribute&, const ad::Types& operands) { return operands[kInvariant]; },
    .definition =
        [](const ad::Attribute& attribute, const Values& operands) {
          return attribute.as<DataPtr>()->loops().log_likelihoods(PruningOperands::from(operands));
        },
    .kernel = kernel,
    .vjp_yields_result = true,
});

/// The weights are the last operand. They are the cotangent of the patterns, but for a factor that
/// comes later, so the reverse pass can run at once. Their own slopes are the pass's result.
ad::Recorded fused_vjp(ad::Call call, const ad::Mask& active) {
  const Value weights = call.operands.back();
  call.operands.pop_back();
  Values slopes = kPruning.vjp(std::move(call.operands), weights,
                               ad::resized(active, active.size() - 1), call.attribute);
  const Value total = sum(weights * slopes.back());
  auto pullback = [active, slopes = std::move(slopes)](ad::Cotangents& cotangents) {
    for (std::size_t i = 0; i < slopes.size(); ++i) {
      if (active[i]) cotangents.add(i, slopes[i] * cotangents.outputs[0]);
    }
  };
  return {{total}, std::move(pullback), {}};
}

const ad::Primitive kWeightedPruning(ad::with_definition(
    {.name = "weighted_pruning",
     .infer = [](const ad::Attribute&, const ad::Types&) { return ad::Types(1); },
     .vjp = fused_vjp},
    [](const ad::Attribute& attribute, Values operands) {
      const Value weights = operands.back();
      operands.pop_back();
      return Values{sum(kPruning(std::move(operands), attribute) * weights)};
    }));

}  // namespace

Value native_log_likelihoods(const DataPtr& data, const PruningOperands& operands) {
  return kPruning(operands.list(), ad::Attribute::of(data));
}

Value native_log_likelihood(const DataPtr& data, const PruningOperands& operands,
                            const Value& weights) {
  return kWeightedPruning(ad::joined(operands.list(), Values{weights}), ad::Attribute::of(data));
}

}  // namespace felsen
