// The operation that runs a graph.
#pragma once

#include "src/ad/graph.h"

namespace felsen::ad {

/// Binds a call of `graph`, which the open levels see as one operation.
Values call_graph(GraphPtr graph, Values operands);

}  // namespace felsen::ad
