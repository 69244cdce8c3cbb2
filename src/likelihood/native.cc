#include "src/likelihood/native.h"

#include <fmt/core.h>

#include "felsen/ad/ops.h"
#include "src/fused/kernel_family.h"
#include "src/kernels/prune.h"
#include "src/phylo/pattern_data.h"

namespace felsen {
namespace {

using ad::Value;
using ad::Values;
using DataPtr = std::shared_ptr<const PruningData>;

constexpr std::size_t kOperandCount = 4;

void kernel(const KernelPass& pass) {
  const PruningData& data = *pass.attribute.as<DataPtr>();
  const ad::Shape& transitions = pass.operands[1].shape();
  kernels::PruningArrays arrays{
      .has_tangents = pass.has_tangents,
      .branches = static_cast<std::size_t>(transitions[0]),
      .categories = static_cast<std::size_t>(transitions[1]),
      .states = static_cast<std::size_t>(transitions[2]),
      .matrices = pass.inputs[1],
      .root = pass.inputs[2],
      .patterns = {.invariant = pass.inputs[3],
                   .log_likelihoods = pass.result,
                   .weights = pass.seed},
  };
  if (pass.seed) {
    arrays.matrix_adjoints = pass.cotangents[1];
    arrays.root_adjoints = pass.cotangents[2];
    arrays.patterns.invariant_adjoints = pass.cotangents[3];
  }
  kernels::prune(data.tips, *data.schedule(pass.operands[0]), arrays, data.threads);
}

const KernelFamily kPruning({
    .name = "pruning",
    .infer =
        [](const ad::Attribute& attribute, const ad::Types& operands) {
          require_pruning_operands(attribute.as<DataPtr>()->patterns, operands);
          return operands[3];
        },
    .definition =
        [](const ad::Attribute& attribute, const Values& x) {
          return attribute.as<DataPtr>()->loops().log_likelihoods({x[0], x[1], x[2], x[3]});
        },
    .kernel = kernel,
    .vjp_yields_result = true,
});

/// The weights are the last operand. They are the cotangent of the patterns, but for a factor that
/// comes later, so the reverse pass can run at once.
ad::Recorded fused_vjp(ad::Call call, const ad::Mask& active) {
  const Value weights = call.operands.back();
  call.operands.pop_back();
  Values slopes = kPruning.vjp(std::move(call.operands), weights,
                               {active.begin(), active.begin() + kOperandCount}, call.attribute);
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

kernels::TipData tips_of(const SitePatterns& patterns) {
  const PatternData& data = PatternData::of(patterns);
  std::vector<std::span<const std::uint16_t>> codes;
  for (std::size_t i = 0; i < data.taxa.size(); ++i) codes.push_back(data.codes_of(i));
  return {std::move(codes), data.partials, data.first_rows,
          static_cast<std::size_t>(data.state_count)};
}

PruningData::PruningData(SitePatterns site_patterns, Threads site_threads)
    : patterns(std::move(site_patterns)),
      threads(std::move(site_threads)),
      tips(tips_of(patterns)) {}

const LoopPruning& PruningData::loops() const {
  std::call_once(loops_are_made_, [&] { loops_.emplace(patterns); });
  return *loops_;
}

std::shared_ptr<const kernels::Schedule> PruningData::schedule(const Value& topology) const {
  return schedules_.find_or_make(topology.integers(), [&] {
    return std::make_shared<const kernels::Schedule>(tips, topology.integers(), threads);
  });
}

void require_pruning_operands(const SitePatterns& patterns, const ad::Types& types) {
  const std::int64_t states = patterns.state_count();
  const std::int64_t rows = types[0].shape.rank() == 2 ? types[0].shape[0] : 0;
  const std::int64_t categories = types[2].shape.rank() == 2 ? types[2].shape[0] : 0;
  const ad::Types wanted = {{ad::DType::kI64, {rows, 3}},
                            {ad::DType::kF64, {rows, categories, states, states}},
                            {ad::DType::kF64, {categories, states}},
                            {ad::DType::kF64, {static_cast<std::int64_t>(patterns.size())}}};
  if (types != wanted || rows < std::ssize(patterns.taxa()) || categories < 1) {
    throw ad::Error(
        fmt::format("pruning{0}: {1} taxa of {2} states need a topology i64[rows,3], transitions "
                    "f64[rows,categories,{2},{2}] and a root f64[categories,{2}]",
                    to_string(types), patterns.taxa().size(), states));
  }
}

Value native_log_likelihoods(const DataPtr& data, const PruningOperands& operands) {
  const auto& [topology, transitions, root, invariant] = operands;
  return kPruning({topology, transitions, root, invariant}, ad::Attribute::of(data));
}

Value native_log_likelihood(const DataPtr& data, const PruningOperands& operands,
                            const Value& weights) {
  const auto& [topology, transitions, root, invariant] = operands;
  return kWeightedPruning({topology, transitions, root, invariant, weights},
                          ad::Attribute::of(data));
}

}  // namespace felsen
