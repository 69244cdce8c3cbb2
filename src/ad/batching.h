// The transform behind `vectorized_map`. It sees only tensors of known shape: a graph with any
// other value runs row by row.
#pragma once

#include <cstdint>

#include "src/ad/graph.h"

namespace felsen::ad {

/// Runs `f`, written for one row, on a batch.
Batch run_batched(const Callable& f, Batch operands, std::int64_t size);

/// Runs `f` in a `map`, with the unbatched operands the same for each row.
Batch run_by_rows(const Callable& f, const Batch& operands);
Batch run_by_rows(const Call& call, const Mask& batched);

/// The values of `batch`, where those that `wanted` marks are repeated if they were not batched.
Values broadcast_batch(Batch batch, const Mask& wanted, std::int64_t size);
Values broadcast_batch(Batch batch, std::int64_t size);

/// Results that are all batched.
Batch all_batched(Values values);

struct BatchedGraph {
  GraphPtr graph;
  /// Which results are batched.
  Mask batched;

  Batch replay(Values operands) const { return {graph->replay(std::move(operands)), batched}; }
};
const BatchedGraph& batched_graph(const Graph& graph, const Mask& batched, std::int64_t size);

}  // namespace felsen::ad
