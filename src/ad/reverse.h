// Reverse mode.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <unordered_map>
#include <vector>

#include "src/ad/graph.h"
#include "src/ad/level.h"
#include "src/ad/scope.h"

namespace felsen::ad {

/// Keeps the pullback of each operation on a tracked value.
class TapeLevel : public Level {
 public:
  /// A tracked value's place in a table of cotangents.
  using Slot = std::optional<std::size_t>;

  explicit TapeLevel(bool is_persistent) : is_persistent_(is_persistent) {}

  Slot watch(const Value& x);
  Slot find(const Value& x) const;
  using Level::require_visible;

  /// Adds the seeds to their slots, runs the pullbacks, and returns the cotangents of `sources`.
  Values backward(std::vector<std::pair<Slot, Value>> seeds, const std::vector<Slot>& sources);

 private:
  struct Entry {
    const Primitive* primitive;
    std::vector<Slot> inputs;
    std::vector<Slot> outputs;
    std::function<void(Cotangents&)> pullback;
  };

  Values process(Call call) override;
  void pull_back(const Entry& entry, Values& table, const Mask& is_source) const;

  bool is_persistent_;
  bool is_used_up_ = false;
  Id last_record_ = 0;
  std::unordered_map<Id, std::size_t> slots_;
  Types types_;
  std::vector<Entry> entries_;
};

/// Runs `f`, and returns its pullback in the active operands.
Recorded record(const Callable& f, Values operands, const Mask& active);

/// A graph's reverse-mode derivative.
struct ReverseGraphs {
  /// From the operands to the results, then the extra results.
  GraphPtr forward;
  /// From the cotangents of the connected results, the running cotangents of the active operands
  /// and the residuals, to those running cotangents updated.
  GraphPtr backward;
  std::vector<Residual> residuals;
  Mask connected;
};
const ReverseGraphs& reverse_graphs(const Graph& graph, const Mask& active);

}  // namespace felsen::ad
