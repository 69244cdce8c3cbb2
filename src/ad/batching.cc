#include "src/ad/batching.h"

#include <unordered_set>

#include "felsen/ad/control.h"
#include "felsen/ad/ops.h"
#include "src/ad/level.h"
#include "src/ad/lists.h"
#include "src/ad/scope.h"

namespace felsen::ad {
namespace {

class BatchLevel : public Level {
 public:
  explicit BatchLevel(std::int64_t size) : size_(size) {}

  void mark(const Batch& batch) {
    for (std::size_t i = 0; i < batch.values.size(); ++i) {
      if (batch.batched.at(i)) batched_.insert(id_of(batch.values[i]));
    }
  }

  Mask marks_of(const Values& xs) const {
    Mask mask;
    for (const Value& x : xs) mask.push_back(batched_.contains(id_of(x)));
    return mask;
  }

 private:
  Values process(Call call) override {
    const Mask batched = marks_of(call.operands);
    if (!any(batched)) return call.run();
    FreshResults fresh(call);
    const auto& rule = call.primitive->rules().batch;
    Batch results = rule ? rule(std::move(call), batched, size_) : run_by_rows(call, batched);
    fresh.enforce(results.values);
    mark(results);
    return std::move(results.values);
  }

  std::int64_t size_;
  std::unordered_set<Id> batched_;
};

}  // namespace

Batch run_batched(const Callable& f, Batch operands, std::int64_t size) {
  BatchLevel level(size);
  level.mark(operands);
  Values results = f(std::move(operands.values));
  Mask batched = level.marks_of(results);
  return {std::move(results), std::move(batched)};
}

Batch run_by_rows(const Callable& f, const Batch& operands) {
  const auto one_row = [&](Values rows) {
    Values all = unpacked(std::move(rows), operands.batched);
    for (std::size_t i = 0; i < all.size(); ++i) {
      if (!operands.batched[i]) all[i] = operands.values[i];
    }
    return f(std::move(all));
  };
  return all_batched(map(one_row, packed(operands.values, operands.batched)));
}

Batch run_by_rows(const Call& call, const Mask& batched) {
  const auto one_row = [&](Values row) {
    return call.primitive->bind(std::move(row), call.attribute);
  };
  return run_by_rows(one_row, {call.operands, batched});
}

Values broadcast_batch(Batch batch, const Mask& wanted, std::int64_t size) {
  for (std::size_t i = 0; i < batch.values.size(); ++i) {
    if (!wanted[i] || batch.batched[i]) continue;
    const Shape shape = Shape{size} + batch.values[i].shape();
    batch.values[i] = broadcast_to(std::move(batch.values[i]), shape);
  }
  return std::move(batch.values);
}

Values broadcast_batch(Batch batch, std::int64_t size) {
  const Mask all(batch.values.size(), true);
  return broadcast_batch(std::move(batch), all, size);
}

Batch all_batched(Values values) {
  Mask all(values.size(), true);
  return {std::move(values), std::move(all)};
}

const BatchedGraph& batched_graph(const Graph& graph, const Mask& batched, std::int64_t size) {
  return graph.derived<BatchedGraph>(batched, size, [&] {
    Types types = graph.parameter_types();
    for (std::size_t i = 0; i < types.size(); ++i) {
      if (batched[i]) types[i].shape = Shape{size} + types[i].shape;
    }
    Scope scope("a batched graph", types, Scope::Kind::kDerived);
    const auto replay = [&](Values xs) { return graph.replay(std::move(xs)); };
    const Batch operands{scope.parameters(), batched};
    const Batch results = graph.has_only_static_tensors() || !any(batched)
                              ? run_batched(replay, operands, size)
                              : run_by_rows(replay, operands);
    return BatchedGraph{scope.finish(results.values).graph, results.batched};
  });
}

}  // namespace felsen::ad
