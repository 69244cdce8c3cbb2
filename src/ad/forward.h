// Forward mode.
#pragma once

#include <unordered_map>

#include "src/ad/graph.h"
#include "src/ad/level.h"

namespace felsen::ad {

/// Runs the JVP rule of each operation on a value with a tangent.
class ForwardLevel : public Level {
 public:
  /// For a value that others may hold, even on other threads.
  void watch(const Value& x, Value tangent);
  /// For a value that was just made. The tangent is freed with it.
  void attach(const Value& x, Value tangent);
  /// `Value()` if there is none.
  Value tangent_of(const Value& x) const;
  using Level::require_visible;

 private:
  Values process(Call call) override;

  std::unordered_map<Id, Value> watched_;
};

/// Runs `f` along `tangents`. Among those and in the result, `Value()` is zero.
Duals push_forward(const Callable& f, Values operands, Values tangents);

/// A graph's forward-mode derivative.
struct ForwardGraph {
  /// From the operands and the tangents of the active ones, to the results and the tangents of the
  /// connected ones.
  GraphPtr graph;
  Mask active;
  Mask connected;

  /// The flat arguments of `graph`. Active operands must have tangents.
  Values pack(Values operands, Values tangents) const;
  /// Replays `graph`, and returns the results, then a tangent for each that `wanted` marks.
  Values replay(Values operands, Values tangents, const Mask& wanted) const;
};
const ForwardGraph& forward_graph(const Graph& graph, const Mask& active);

/// Splits results that are followed by the tangents of those marked.
Duals unpack_duals(Values results, const Mask& has_tangent);

}  // namespace felsen::ad
