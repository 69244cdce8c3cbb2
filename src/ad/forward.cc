#include "src/ad/forward.h"

#include <fmt/format.h>

#include "felsen/ad/ops.h"
#include "src/ad/lists.h"
#include "src/ad/ops/derivatives.h"
#include "src/ad/scope.h"

namespace felsen::ad {

void ForwardLevel::watch(const Value& x, Value tangent) { watched_[id_of(x)] = std::move(tangent); }

void ForwardLevel::attach(const Value& x, Value tangent) {
  ValueState::of(x).tangents.emplace_back(id_, std::move(tangent));
}

Value ForwardLevel::tangent_of(const Value& x) const {
  for (const auto& [level, tangent] : ValueState::of(x).tangents) {
    if (level == id_) return tangent;
  }
  const auto entry = watched_.find(id_of(x));
  return entry == watched_.end() ? Value() : entry->second;
}

Values ForwardLevel::process(Call call) {
  const Rules& rules = call.primitive->rules();
  Values tangents;
  for (const Value& x : call.operands) tangents.push_back(tangent_of(x));
  if (!rules.jvp || !any(defined_in(tangents))) return call.run();

  // A primal on its last use lets go of its tangent, so that both can be updated in place.
  for (const Value& x : call.operands) {
    if (!ValueState::is_sole_handle(x)) continue;
    std::erase_if(ValueState::of(x).tangents,
                  [&](const auto& entry) { return entry.first == id_; });
  }
  FreshResults fresh(call);
  Duals duals = rules.jvp(std::move(call), std::move(tangents));
  fresh.enforce(duals.primals);
  for (std::size_t i = 0; i < duals.primals.size(); ++i) {
    const Value& y = duals.primals[i];
    Value& tangent = duals.tangents.at(i);
    if (!tangent.defined() || !is_differentiable(y.type())) continue;
    if (!compatible(tangent.type(), y.type())) {
      throw Error(fmt::format("{}: the JVP rule gave a tangent {} for a result {}", rules.name,
                              to_string(tangent.type()), to_string(y.type())));
    }
    attach(y, id_of(tangent) == id_of(y) ? identity(std::move(tangent)) : std::move(tangent));
  }
  return std::move(duals.primals);
}

Duals push_forward(const Callable& f, Values operands, Values tangents) {
  // An operand may also be captured by `f`, or occur twice, and those uses are not this one.
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (tangents[i].defined()) operands[i] = identity(std::move(operands[i]));
  }
  ForwardLevel level;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (tangents[i].defined()) level.attach(operands[i], std::move(tangents[i]));
  }
  Duals duals{f(std::move(operands)), {}};
  for (const Value& y : duals.primals) {
    duals.tangents.push_back(y.defined() ? level.tangent_of(y) : Value());
  }
  return duals;
}

Duals unpack_duals(Values results, const Mask& has_tangent) {
  Values tangents = unpacked(split_off(results, has_tangent.size()), has_tangent);
  return {std::move(results), std::move(tangents)};
}

Values ForwardGraph::pack(Values operands, Values tangents) const {
  return joined(std::move(operands), packed(std::move(tangents), active));
}

Values ForwardGraph::replay(Values operands, Values tangents, const Mask& wanted) const {
  Duals duals =
      unpack_duals(graph->replay(pack(std::move(operands), std::move(tangents))), connected);
  Values filled = Zeros(duals.primals, wanted).fill(std::move(duals.tangents));
  return joined(std::move(duals.primals), std::move(filled));
}

const ForwardGraph& forward_graph(const Graph& graph, const Mask& active) {
  return graph.derived<ForwardGraph>(active, 0, [&] {
    Types types = graph.parameter_types();
    for (std::size_t i = 0; i < active.size(); ++i) {
      if (active[i]) types.push_back(graph.parameter_types()[i]);
    }
    Scope scope("a forward-mode derivative", types, Scope::Kind::kDerived);
    Duals given = unpack_duals(scope.parameters(), active);
    const Duals duals = push_forward([&](Values xs) { return graph.replay(std::move(xs)); },
                                     std::move(given.primals), std::move(given.tangents));
    const Mask connected = defined_in(duals.tangents);
    return ForwardGraph{
        scope.finish(joined(duals.primals, packed(duals.tangents, connected))).graph, active,
        connected};
  });
}

}  // namespace felsen::ad
