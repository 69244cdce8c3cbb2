#include "src/ad/graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <span>

#include "src/ad/level.h"
#include "src/ad/scope.h"

namespace felsen::ad {
namespace {

Value fetch(Values& slots, const Use& use) {
  if (use.is_last) return std::move(slots[use.slot]);
  return slots[use.slot];
}

}  // namespace

Graph::Graph(Program program) : program_(std::move(program)), is_used_(program_.slots.size()) {
  const auto mark = [&](std::vector<Use>& uses) {
    for (Use& use : std::views::reverse(uses)) {
      use.is_last = !is_used_[use.slot];
      is_used_[use.slot] = true;
      has_only_static_tensors_ &= is_static_tensor(program_.slots[use.slot]);
    }
  };
  const auto is_static = [&](std::size_t slot) { return program_.slots[slot].shape.is_static(); };
  mark(program_.results);
  std::vector<Node> live;
  for (Node& node : std::views::reverse(program_.nodes)) {
    const auto results = std::views::iota(node.first_result, node.first_result + node.result_count);
    if (std::ranges::none_of(results, [&](std::size_t slot) { return is_used_[slot]; })) continue;
    mark(node.operands);
    for (const std::size_t slot : results) {
      has_only_static_tensors_ &= is_static_tensor(program_.slots[slot]);
    }
    node.is_static = std::ranges::all_of(results, is_static) &&
                     std::ranges::all_of(node.operands, is_static, &Use::slot);
    live.push_back(std::move(node));
  }
  std::ranges::reverse(live);
  program_.nodes = std::move(live);
  std::erase_if(program_.constants, [&](const auto& entry) { return !is_used_[entry.first]; });

  for (const std::size_t slot : program_.parameters) {
    parameter_types_.push_back(program_.slots[slot]);
  }
  for (const Use& use : program_.results) result_types_.push_back(program_.slots[use.slot]);
}

template <class Embed, class Apply>
Values Graph::walk(Values arguments, const Embed& embed, const Apply& apply) const {
  Values slots(program_.slots.size());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::size_t slot = program_.parameters[i];
    if (is_used_[slot]) slots[slot] = std::move(arguments[i]);
  }
  for (const auto& [slot, constant] : program_.constants) slots[slot] = embed(constant);

  Values operands = std::move(arguments);
  for (const Node& node : program_.nodes) {
    operands.clear();
    for (const Use& use : node.operands) operands.push_back(fetch(slots, use));
    apply(node, operands, std::span(slots).subspan(node.first_result, node.result_count));
    for (std::size_t i = 0; i < node.result_count; ++i) {
      if (!is_used_[node.first_result + i]) slots[node.first_result + i] = Value();
    }
  }
  operands.clear();
  for (const Use& use : program_.results) operands.push_back(fetch(slots, use));
  return operands;
}

Values Graph::run(Values arguments) const {
  const auto apply = [&](const Node& node, Values& operands, std::span<Value> results) {
    Types inferred;
    std::span<const Type> types(program_.slots.data() + node.first_result, node.result_count);
    if (!node.is_static) types = inferred = infer(*node.primitive, node.attribute, operands);
    Launch launch{node.attribute, operands, types, results};
    execute(*node.primitive, launch);
  };
  return walk(std::move(arguments), std::identity(), apply);
}

Values Graph::replay(Values arguments) const {
  const auto apply = [](const Node& node, Values& operands, std::span<Value> results) {
    Values bound = node.primitive->bind(std::exchange(operands, {}), node.attribute);
    std::ranges::move(bound, results.begin());
  };
  return walk(std::move(arguments), literal, apply);
}

GraphPtr Graph::with_results(std::size_t begin, std::size_t end) const {
  Program part = program_;
  const auto wanted = std::span(program_.results).subspan(begin, end - begin);
  part.results.assign(wanted.begin(), wanted.end());
  return std::make_shared<const Graph>(std::move(part));
}

void run_into(Launch& launch, const Graph& graph, std::size_t first) {
  Values arguments;
  arguments.reserve(launch.operands.size());
  std::ranges::move(launch.operands.subspan(first), std::back_inserter(arguments));
  Values results = graph.run(std::move(arguments));
  std::ranges::move(results, launch.results.begin());
}

void require_arguments(const Graph& graph, const Types& operands, std::size_t first) {
  const auto fits = [](const Type& a, const Type& b) { return compatible(a, b); };
  if (!std::ranges::equal(std::span(operands).subspan(first), graph.parameter_types(), fits)) {
    throw Error(fmt::format("the graph was traced for {}", to_string(graph.parameter_types())));
  }
}

}  // namespace felsen::ad
