#include <numbers>

#include "felsen/ad/control.h"
#include "felsen/ad/ops.h"
#include "felsen/rates.h"
#include "src/ad/ops/derivatives.h"
#include "src/fused/kernel_family.h"
#include "src/kernels/exponential.h"
#include "src/models/matrices.h"

namespace felsen {
namespace {

using ad::Value;
using ad::Values;

ad::Type infer(const ad::Attribute& /*attribute*/, const ad::Types& operands) {
  const ad::Shape& rates = operands[0].shape;
  ad::require(operands[0].dtype == ad::DType::kF64 && operands[1].dtype == ad::DType::kF64,
              "the operands must be real");
  ad::require(rates.rank() == 2 && rates[0] == rates[1] && rates[0] > 0,
              "the rates must be one square matrix");
  return {ad::DType::kF64, operands[1].shape + rates};
}

/// Taylor's series after halving, then squaring.
Value by_series(const ad::Attribute& /*attribute*/, const Values& operands) {
  constexpr int kTerms = 18;
  const Value identity = identity_matrix(operands[0].shape()[0]);
  const Value q = with_zero_row_sums(operands[0]);
  const Value t = expand_dims(expand_dims(operands[1], -1), -1);
  const Value norm = stop_gradient(abs(t) * max(sum(abs(q), 1), 0));
  const Value halvings = floor(log(minimum(maximum(norm, 0.5), 1e308)) / std::numbers::ln2) + 1.0;
  const Value a = q * (t * pow(0.5, halvings));

  const auto add_term = [&](const Value& i, const Values& sum) {
    return Values{identity + matmul(a, sum[0]) / (kTerms - i)};
  };
  const auto has_more = [&](const Values& state) {
    return sum(cast(state[1] < halvings, ad::DType::kI64)) > 0;
  };
  const auto square = [&](const Values& state) {
    const Value squared = matmul(state[0], state[0]);
    return Values{where(state[1] < halvings, squared / expand_dims(sum(squared, -1), -1), state[0]),
                  state[1] + 1.0};
  };
  const Value series =
      ad::for_loop(kTerms, add_term, {broadcast_to(identity, ad::Extents::of(a))})[0];
  return ad::while_loop(has_more, square, {series, 0.0})[0];
}

void kernel(const KernelPass& pass) {
  kernels::ExponentialArrays arrays{
      .has_tangents = pass.has_tangents,
      .states = static_cast<std::size_t>(pass.operands[0].shape()[0]),
      .count = static_cast<std::size_t>(pass.operands[1].shape().size()),
      .rates = pass.inputs[0],
      .lengths = pass.inputs[1],
      .matrices = pass.result,
      .matrix_adjoints = pass.seed,
  };
  if (pass.seed && pass.wanted[0]) arrays.rate_adjoints = pass.cotangents[0];
  if (pass.seed && pass.wanted[1]) arrays.length_adjoints = pass.cotangents[1];
  kernels::exponentiate(arrays);
}

const KernelFamily kTransitions({"transition_matrices", infer, by_series, kernel});

}  // namespace

Value transition_matrices(Value rates, Value lengths) {
  return kTransitions(ad::values(std::move(rates), std::move(lengths)));
}

}  // namespace felsen
