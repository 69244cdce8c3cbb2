#include <fmt/format.h>

#include <array>

#include "felsen/ad/control.h"
#include "src/ad/batching.h"
#include "src/ad/forward.h"
#include "src/ad/lists.h"
#include "src/ad/ops/derivatives.h"
#include "src/ad/reverse.h"

namespace felsen::ad {
namespace {

// The operands are the predicate, then the captures of both branches. Branch 0 is the true one.

extern const Primitive kCond;

Values traced_cond(const Value& predicate, const std::function<Values(std::size_t)>& branch,
                   const SourceLocation& place = SourceLocation::current()) {
  const std::string description = describe("a branch of the cond", place);
  Traced if_true = trace(description, {}, [&](const Values&) { return branch(0); });
  Traced if_false = trace(description, {}, [&](const Values&) { return branch(1); });
  share_captures(if_true, if_false);
  return kCond.bind(
      joined({predicate}, std::move(if_true.captures)),
      Attribute::of(Subgraphs{{{"then", if_true.graph}, {"else", if_false.graph}}, {}}));
}

Mask without_predicate(const Mask& mask) { return {mask.begin() + 1, mask.end()}; }

Mask either(Mask a, const Mask& b) {
  widen(a, b);
  return a;
}

Types infer_cond(const Attribute& attribute, const Types& operands) {
  const auto& branches = attribute.as<Subgraphs>();
  require_arguments(branches[0], operands, 1);
  Types merged = branches[0].result_types();
  const Types& other = branches[1].result_types();
  if (!std::ranges::equal(merged, other, [](auto& a, auto& b) { return compatible(a, b); })) {
    throw Error(fmt::format("the branches return {} and {}", to_string(merged), to_string(other)));
  }
  for (std::size_t i = 0; i < merged.size(); ++i) {
    Shape shape;
    for (int axis = 0; axis < other[i].shape.rank(); ++axis) {
      const std::int64_t extent = other[i].shape[axis];
      shape.push_back(merged[i].shape[axis] == extent ? extent : kUnknown);
    }
    merged[i].shape = shape;
  }
  return merged;
}

Duals cond_jvp(Call call, Values tangents) {
  const auto& branches = call.attribute.as<Subgraphs>();
  const Values operands = split_off(call.operands, 1);
  tangents = split_off(tangents, 1);
  const std::array forward = {&forward_graph(branches[0], defined_in(tangents)),
                              &forward_graph(branches[1], defined_in(tangents))};
  const Mask connected = either(forward[0]->connected, forward[1]->connected);
  const auto branch = [&](std::size_t b) {
    return forward[b]->replay(operands, tangents, connected);
  };
  return unpack_duals(traced_cond(call.operands[0], branch), connected);
}

/// Stands in for the extra results of the branch that did not run.
Values placeholders(const ReverseGraphs& skipped) {
  Values extra;
  for (const Type& type :
       std::span(skipped.forward->result_types()).subspan(skipped.connected.size())) {
    extra.push_back(placeholder(type));
  }
  return extra;
}

Recorded cond_vjp(Call call, const Mask& all_active) {
  const auto& branches = call.attribute.as<Subgraphs>();
  const Values operands = split_off(call.operands, 1);
  const Value predicate = call.operands[0];
  const Mask active = without_predicate(all_active);
  const std::array reverse = {reverse_graphs(branches[0], active),
                              reverse_graphs(branches[1], active)};
  const Mask connected = either(reverse[0].connected, reverse[1].connected);

  // The results are followed by the extra results of branch 0, then those of branch 1.
  Values outputs = traced_cond(predicate, [&](std::size_t b) {
    Values results = reverse[b].forward->replay(operands);
    std::array<Values, 2> extra;
    extra[b] = split_off(results, connected.size());
    extra[1 - b] = placeholders(reverse[1 - b]);
    return joined(std::move(results), std::move(extra[0]), std::move(extra[1]));
  });
  std::array<Values, 2> residuals;
  for (const std::size_t b : {1, 0}) {
    const std::size_t extra_count = reverse[b].forward->result_types().size() - connected.size();
    residuals[b] = operand_residuals(reverse[b].residuals, operands);
    add_result_residuals(reverse[b].residuals, split_off(outputs, outputs.size() - extra_count),
                         residuals[b]);
  }

  auto pullback = [=, input_zeros = Zeros(operands, active),
                   output_zeros = Zeros(outputs, connected)](Cotangents& cotangents) {
    const Values seeds = unpacked(output_zeros.fill(std::move(cotangents.outputs)), connected);
    const Values running = input_zeros.fill(split_off(cotangents.inputs, 1));
    const auto branch = [&](std::size_t b) {
      return reverse[b].backward->replay(
          joined(packed(seeds, reverse[b].connected), running, residuals[b]));
    };
    cotangents.inputs = unpacked(traced_cond(predicate, branch), all_active);
  };
  return {std::move(outputs), std::move(pullback), connected};
}

Batch cond_batch(Call call, const Mask& all_batched, std::int64_t size) {
  if (all_batched[0]) return run_by_rows(call, all_batched);
  const auto& branches = call.attribute.as<Subgraphs>();
  const Values operands = split_off(call.operands, 1);
  const std::array whole = {&batched_graph(branches[0], without_predicate(all_batched), size),
                            &batched_graph(branches[1], without_predicate(all_batched), size)};
  const Mask batched = either(whole[0]->batched, whole[1]->batched);
  const auto branch = [&](std::size_t b) {
    return broadcast_batch(whole[b]->replay(operands), batched, size);
  };
  return {traced_cond(call.operands[0], branch), batched};
}

const Primitive kCond({
    .name = "cond",
    .infer = infer_cond,
    .kernel =
        [](Launch& launch) {
          const std::size_t taken = launch.operands[0].integer_item() != 0 ? 0 : 1;
          run_into(launch, launch.attribute.as<Subgraphs>()[taken], 1);
        },
    .jvp = cond_jvp,
    .vjp = cond_vjp,
    .batch = cond_batch,
});

}  // namespace

Values cond(const Value& predicate, const std::function<Values()>& if_true,
            const std::function<Values()>& if_false, SourceLocation place) {
  if (predicate.type() != Type{DType::kBool, {}}) {
    throw Error(fmt::format("cond: the predicate is {}, not bool[]", to_string(predicate.type())));
  }
  if (!Level::current_scope()) return predicate.integer_item() != 0 ? if_true() : if_false();
  return traced_cond(
      predicate, [&](std::size_t b) { return b == 0 ? if_true() : if_false(); }, place);
}

}  // namespace felsen::ad
