#include "src/ad/reverse.h"

#include <fmt/format.h>

#include <memory>
#include <ranges>

#include "felsen/ad/ops.h"
#include "src/ad/lists.h"
#include "src/ad/ops/derivatives.h"

namespace felsen::ad {

TapeLevel::Slot TapeLevel::watch(const Value& x) {
  const auto [entry, is_new] = slots_.try_emplace(id_of(x), types_.size());
  if (is_new) types_.push_back(x.type());
  return entry->second;
}

TapeLevel::Slot TapeLevel::find(const Value& x) const {
  const auto entry = slots_.find(id_of(x));
  return entry == slots_.end() ? Slot() : entry->second;
}

Values TapeLevel::process(Call call) {
  Entry entry{call.primitive, {}, {}, {}};
  Mask active;
  for (const Value& x : call.operands) {
    entry.inputs.push_back(find(x));
    active.push_back(entry.inputs.back().has_value());
  }
  const auto& rule = call.primitive->rules().vjp;
  if (!rule || !any(active)) return call.run();

  FreshResults fresh(call);
  Recorded recorded = rule(std::move(call), active);
  fresh.enforce(recorded.outputs);
  for (std::size_t i = 0; i < recorded.outputs.size(); ++i) {
    const Value& y = recorded.outputs[i];
    const bool is_connected = recorded.connected.empty() || recorded.connected[i];
    entry.outputs.push_back(is_connected && is_differentiable(y.type()) ? watch(y) : Slot());
  }
  entry.pullback = std::move(recorded.pullback);
  entries_.push_back(std::move(entry));
  last_record_ = next_id();
  return std::move(recorded.outputs);
}

// Cotangents are moved in and out of the table, so that sparse pullbacks update them in place.
void TapeLevel::pull_back(const Entry& entry, Values& table, const Mask& is_source) const {
  const auto take = [&](const Slot& slot) {
    return slot ? std::exchange(table[*slot], {}) : Value();
  };
  Cotangents cotangents;
  for (const Slot& slot : entry.outputs) {
    cotangents.outputs.push_back(slot && is_source[*slot] ? table[*slot] : take(slot));
  }
  if (!any(defined_in(cotangents.outputs))) return;
  for (const Slot& slot : entry.inputs) cotangents.inputs.push_back(take(slot));
  entry.pullback(cotangents);
  cotangents.outputs.clear();
  for (std::size_t i = 0; i < entry.inputs.size(); ++i) {
    const Slot& slot = entry.inputs[i];
    Value& sum = cotangents.inputs.at(i);
    if (!slot || !sum.defined()) continue;
    if (!compatible(sum.type(), types_[*slot])) {
      throw Error(fmt::format("{}: the pullback gave a cotangent {} for an operand {}",
                              entry.primitive->rules().name, to_string(sum.type()),
                              to_string(types_[*slot])));
    }
    accumulate(table[*slot], std::move(sum));
  }
}

Values TapeLevel::backward(std::vector<std::pair<Slot, Value>> seeds,
                           const std::vector<Slot>& sources) {
  if (is_used_up_) throw Error("gradient: this tape has been used; make it persistent");
  is_used_up_ = !is_persistent_;
  interrupt_inner_levels(last_record_);
  struct Resume {
    bool& is_paused;
    bool stays_paused;
    ~Resume() { is_paused = stays_paused; }
  };
  const Resume resume{is_paused_, std::exchange(is_paused_, true) || is_used_up_};

  Values table(types_.size());
  for (auto& [slot, seed] : seeds) {
    if (slot) accumulate(table[*slot], std::move(seed));
  }
  Mask is_source(table.size());
  for (const Slot& slot : sources) {
    if (slot) is_source[*slot] = true;
  }
  for (Entry& entry : std::views::reverse(entries_)) {
    pull_back(entry, table, is_source);
    if (is_used_up_) entry.pullback = nullptr;
  }
  Values cotangents;
  for (const Slot& slot : sources) cotangents.push_back(slot ? table[*slot] : Value());
  return cotangents;
}

Recorded record(const Callable& f, Values operands, const Mask& active) {
  // An operand may also be captured by `f`, or occur twice, and those uses are not this one.
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (active[i]) operands[i] = identity(std::move(operands[i]));
  }
  const auto tape = std::make_shared<TapeLevel>(/*is_persistent=*/true);
  std::vector<TapeLevel::Slot> inputs(operands.size());
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (active[i]) inputs[i] = tape->watch(operands[i]);
  }
  Recorded recorded{f(std::move(operands)), {}, {}};
  tape->close();
  std::vector<TapeLevel::Slot> outputs;
  for (const Value& y : recorded.outputs) {
    outputs.push_back(y.defined() ? tape->find(y) : TapeLevel::Slot());
    recorded.connected.push_back(outputs.back().has_value());
  }
  recorded.pullback = [tape, inputs, outputs](Cotangents& cotangents) {
    std::vector<std::pair<TapeLevel::Slot, Value>> seeds;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i]) seeds.emplace_back(inputs[i], std::move(cotangents.inputs[i]));
    }
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      seeds.emplace_back(outputs[i], std::move(cotangents.outputs[i]));
    }
    Values sums = tape->backward(std::move(seeds), inputs);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i]) cotangents.inputs[i] = std::move(sums[i]);
    }
  };
  return recorded;
}

const ReverseGraphs& reverse_graphs(const Graph& graph, const Mask& active) {
  return graph.derived<ReverseGraphs>(active, 0, [&] {
    Scope forward("a forward pass", graph.parameter_types(), Scope::Kind::kDerived);
    const Recorded recorded = record([&](Values xs) { return graph.replay(std::move(xs)); },
                                     forward.parameters(), active);

    // The pullback is a child scope, so its residuals are simply its captures.
    const Values connected = packed(recorded.outputs, recorded.connected);
    const Traced backward = trace(
        "a reverse pass", types_of(joined(connected, packed(forward.parameters(), active))),
        [&](Values given) {
          Values running = unpacked(split_off(given, connected.size()), active);
          Cotangents cotangents{unpacked(std::move(given), recorded.connected), std::move(running)};
          recorded.pullback(cotangents);
          return packed(std::move(cotangents.inputs), active);
        },
        Scope::Kind::kBackward);

    Values extra_results;
    std::vector<Residual> residuals = forward.export_residuals(backward.captures, extra_results);
    return ReverseGraphs{forward.finish(joined(recorded.outputs, extra_results)).graph,
                         backward.graph, std::move(residuals), recorded.connected};
  });
}

}  // namespace felsen::ad
