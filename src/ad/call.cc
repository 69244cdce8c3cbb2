#include "src/ad/call.h"

#include <algorithm>

#include "src/ad/batching.h"
#include "src/ad/forward.h"
#include "src/ad/lists.h"
#include "src/ad/ops/derivatives.h"
#include "src/ad/reverse.h"

namespace felsen::ad {
namespace {

const Graph& callee(const Attribute& attribute) { return attribute.as<Subgraphs>()[0]; }

Duals call_jvp(Call call, Values tangents) {
  const ForwardGraph& forward = forward_graph(callee(call.attribute), defined_in(tangents));
  Values operands = forward.pack(std::move(call.operands), std::move(tangents));
  return unpack_duals(call_graph(forward.graph, std::move(operands)), forward.connected);
}

Recorded call_vjp(Call call, const Mask& active) {
  const ReverseGraphs& reverse = reverse_graphs(callee(call.attribute), active);
  Zeros input_zeros(call.operands, active);
  Values residuals = operand_residuals(reverse.residuals, call.operands);
  Values outputs = call_graph(reverse.forward, std::move(call.operands));
  add_result_residuals(reverse.residuals, split_off(outputs, reverse.connected.size()), residuals);
  Zeros output_zeros(outputs, reverse.connected);

  auto pullback = [=, backward = reverse.backward](Cotangents& cotangents) {
    Values operands = joined(output_zeros.fill(std::move(cotangents.outputs)),
                             input_zeros.fill(std::move(cotangents.inputs)), residuals);
    cotangents.inputs = unpacked(call_graph(backward, std::move(operands)), active);
  };
  return {std::move(outputs), std::move(pullback), reverse.connected};
}

const Primitive kCall({
    .name = "call",
    .infer =
        [](const Attribute& attribute, const Types& operands) {
          require_arguments(callee(attribute), operands);
          return callee(attribute).result_types();
        },
    .kernel = [](Launch& launch) { run_into(launch, callee(launch.attribute)); },
    .jvp = call_jvp,
    .vjp = call_vjp,
    .batch =
        [](Call call, const Mask& batched, std::int64_t size) {
          const BatchedGraph& whole = batched_graph(callee(call.attribute), batched, size);
          return Batch{call_graph(whole.graph, std::move(call.operands)), whole.batched};
        },
});

}  // namespace

Values call_graph(GraphPtr graph, Values operands) {
  return kCall.bind(std::move(operands),
                    Attribute::of(Subgraphs{{{"graph", std::move(graph)}}, {}}));
}

}  // namespace felsen::ad
