#include <fmt/format.h>

#include <span>

#include "src/ad/graph.h"
#include "src/ad/value_state.h"

namespace felsen::ad {
namespace {

std::string describe_constant(const Value& constant) {
  if (is_absent(constant)) return "zero";
  if (constant.shape().size() == 0) return "extents";
  if (constant.rank() > 0) return "constant";
  if (constant.dtype() == DType::kF64) return fmt::to_string(constant.item());
  return fmt::to_string(constant.integer_item());
}

/// Numbers the values of a graph and of the graphs inside it in one sequence.
class Printer {
 public:
  void print(const Graph& graph, const std::string& name, const std::string& indent) {
    const Program& program = graph.program();
    std::vector<std::string> names(program.slots.size());
    const auto define = [&](std::span<const std::size_t> slots) {
      std::vector<std::string> parts;
      for (const std::size_t slot : slots) {
        names[slot] = fmt::format("%{}", count_++);
        parts.push_back(fmt::format("{}: {}", names[slot], to_string(program.slots[slot])));
      }
      return fmt::to_string(fmt::join(parts, ", "));
    };
    const auto refer = [&](const std::vector<Use>& uses) {
      std::vector<std::string> parts;
      parts.reserve(uses.size());
      for (const Use& use : uses) parts.push_back(names[use.slot]);
      return fmt::to_string(fmt::join(parts, ", "));
    };

    const std::span parameters(program.parameters);
    text += fmt::format("{}{}({})", indent, name,
                        define(parameters.first(parameters.size() - program.capture_count)));
    if (program.capture_count > 0) {
      text += fmt::format(" captures({})", define(parameters.last(program.capture_count)));
    }
    text += " {\n";
    for (const auto& [slot, constant] : program.constants) {
      text += fmt::format("{}  {} = {}\n", indent, define({&slot, 1}), describe_constant(constant));
    }
    for (const Node& node : program.nodes) {
      std::vector<std::size_t> results(node.result_count);
      for (std::size_t i = 0; i < results.size(); ++i) results[i] = node.first_result + i;
      text += fmt::format("{}  {} = {}({})\n", indent, define(results),
                          node.primitive->rules().name, refer(node.operands));
      if (const auto* subgraphs = node.attribute.find<Subgraphs>()) {
        for (const auto& [role, inner] : subgraphs->named) print(*inner, role, indent + "    ");
      }
    }
    text += fmt::format("{0}  return {1}\n{0}}}\n", indent, refer(program.results));
  }

  std::string text;

 private:
  std::size_t count_ = 0;
};

}  // namespace

std::string dump(const Graph& graph, const std::string& name) {
  Printer printer;
  printer.print(graph, name, "");
  return printer.text;
}

}  // namespace felsen::ad
