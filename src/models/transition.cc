// Transition matrices: their definition as a series, with the kernel attached.
#include <numbers>
#include <optional>

#include "felsen/ad/control.h"
#include "felsen/ad/ops.h"
#include "felsen/rates.h"
#include "src/ad/kernel_family.h"
#include "src/ad/ops/derivatives.h"
#include "src/kernels/exponential.h"
#include "src/models/matrices.h"

namespace felsen {
namespace {

using ad::Value;
using ad::Values;

/// The operands are the rate matrices, the choices among them, the lengths, and maybe the changes.
ad::Type infer(const ad::Attribute& /*attribute*/, const ad::Types& operands) {
  const ad::Shape& rates = operands[0].shape;
  const ad::Shape& choices = operands[1].shape;
  const ad::Shape& lengths = operands[2].shape;
  ad::require(operands[0].dtype == ad::DType::kF64 && operands[2].dtype == ad::DType::kF64,
              "the rates and the lengths must be real");
  const int rank = rates.rank();
  ad::require((rank == 2 || rank == 3) && rates[rank - 2] == rates[rank - 1] && rates[rank - 1] > 0,
              "the rates must be one square matrix, or a list of them");
  ad::require(operands[1].dtype == ad::DType::kI64 && choices.rank() <= lengths.rank() &&
                  compatible(choices, lengths.slice(lengths.rank() - choices.rank())),
              "the choices must be integers, with the last axes of the lengths");
  ad::require(
      operands.size() < 4 || operands[3] == ad::Type{ad::DType::kI64, rates.slice(rank - 2)},
      "the changes must be integers, in the shape of one matrix");
  return {ad::DType::kF64, lengths + rates.slice(rank - 2)};
}

/// Taylor's series after halving, then squaring.
Value by_series(const ad::Attribute& /*attribute*/, const Values& operands) {
  constexpr int kTerms = 18;
  Value list = operands[0].rank() == 2 ? expand_dims(operands[0], 0) : operands[0];
  if (operands.size() > 3) list = where(equal(operands[3], 0), 0.0, list);
  const Value identity = ad::eye(list.shape()[1]);
  const Value q = gather(with_zero_row_sums(list), operands[1]);
  const auto as_matrices = [](const Value& x) { return expand_dims(expand_dims(x, -1), -1); };
  const Value t = as_matrices(operands[2]);
  const Value norm = stop_gradient(abs(t) * as_matrices(max(sum(abs(q), -1), -1)));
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

void kernel(const ad::KernelPass& pass) {
  const ad::Shape& rates = pass.operands[0].shape();
  const std::int64_t count = rates.rank() == 2 ? 1 : rates[0];
  const std::span<const std::int64_t> choices = pass.operands[1].integers();
  for (const std::int64_t choice : choices) {
    if (choice >= 0 && choice < count) continue;
    throw ad::Error("transition_matrices: " + to_string(pass.operands[0].type()) +
                    " has no matrix " + std::to_string(choice));
  }
  kernels::ExponentialArrays arrays{
      .has_tangents = pass.has_tangents,
      .states = static_cast<std::size_t>(rates[rates.rank() - 1]),
      .count = static_cast<std::size_t>(pass.operands[2].shape().size()),
      .rates = pass.inputs[0],
      .lengths = pass.inputs[2],
      .matrices = pass.result,
      .matrix_adjoints = pass.seed,
  };
  std::optional<kernels::Entries> changes;
  if (pass.operands.size() > 3)
    arrays.changes = &changes.emplace(pass.operands[3].integers(), arrays.states);
  if (pass.seed) {
    arrays.rate_adjoints = pass.cotangents[0];
    arrays.length_adjoints = pass.cotangents[2];
  }
  kernels::exponentiate(arrays, count, choices);
}

const ad::KernelFamily kTransitions({"transition_matrices", infer, by_series, kernel});

}  // namespace

Value transition_matrices(Value rates, Value lengths) {
  if (rates.rank() != 2) {
    throw ad::Error("transition_matrices: " + to_string(rates.type()) +
                    " is not one square matrix");
  }
  return chosen_transition_matrices(std::move(rates), 0, std::move(lengths));
}

Value chosen_transition_matrices(Value rates, Value choices, Value lengths, Value changes) {
  Values operands = ad::values(std::move(rates), std::move(choices), std::move(lengths));
  if (changes.defined()) operands.push_back(std::move(changes));
  return kTransitions(std::move(operands));
}

}  // namespace felsen
