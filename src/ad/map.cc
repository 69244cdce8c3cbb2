#include <fmt/format.h>

#include <algorithm>

#include "felsen/ad/control.h"
#include "felsen/ad/ops.h"
#include "src/ad/batching.h"
#include "src/ad/call.h"
#include "src/ad/eager.h"
#include "src/ad/lists.h"
#include "src/ad/ops/derivatives.h"
#include "src/ad/ops/extents.h"
#include "src/ad/scope.h"
#include "src/support/cancellation.h"

namespace felsen::ad {
namespace {

Types infer_rows(const Attribute& /*attribute*/, const Types& operands) {
  const auto is_alike = [&](const Type& type) {
    return type.shape.rank() > 0 &&
           compatible(type.shape.slice(0, 1), operands[0].shape.slice(0, 1));
  };
  if (operands.empty() || !std::ranges::all_of(operands, is_alike)) {
    throw Error("the operands must have one leading extent");
  }
  return {{DType::kI64, {}}};
}

/// The number of rows to map over. It is an operation so that unknown extents are checked too.
const Primitive kRowCount({
    .name = "map",
    .infer = infer_rows,
    .kernel =
        [](Launch& launch) { launch.allocate<std::int64_t>()[0] = launch.operands[0].shape()[0]; },
});

Value row_count(const Values& operands) {
  const Value count = kRowCount(operands);
  // A literal does not keep the operands alive, or look batched.
  const auto is_known = [](const Value& x) { return x.shape()[0] != kUnknown; };
  return std::ranges::all_of(operands, is_known) ? Value(operands[0].shape()[0]) : count;
}

Values rows_at(const Values& operands, const Value& index) {
  Values rows;
  for (const Value& x : operands) rows.push_back(gather(x, index));
  return rows;
}

/// A traced body. Its graph omits the results that are `Value()`.
struct RowFunction {
  RowFunction(const Callable& body, const Values& operands, const SourceLocation& place) {
    Types types = types_of(operands);
    for (Type& type : types) type.shape = type.shape.slice(1);
    traced = trace(describe("the body of the map", place), types, [&](Values rows) {
      Values results = body(std::move(rows));
      defined = defined_in(results);
      return packed(std::move(results), defined);
    });
  }

  Values operator()(Values rows) const {
    return traced.graph->replay(joined(std::move(rows), traced.captures));
  }

  Traced traced;
  Mask defined;
};

/// Values shaped like one row of each result. Unknown extents take running the first row.
Values sample_results(const RowFunction& f, const Values& operands, const Value& count) {
  const Types& types = f.traced.graph->result_types();
  const auto blanks = [&] {
    Values all;
    for (const Type& type : types) {
      all.push_back(placeholder(type));
    }
    return all;
  };
  if (std::ranges::all_of(types, is_static_tensor)) return blanks();
  return cond(count > 0, [&] { return f(rows_at(operands, 0)); }, blanks);
}

Values traced_map(const RowFunction& f, const Values& operands, const SourceLocation& place) {
  const Value count = row_count(operands);
  Values results;
  for (const Value& row : sample_results(f, operands, count)) {
    results.push_back(zero_derivative(row.dtype(), rows_like(operands[0], row)));
  }
  const auto step = [&](const Value& i, Values stacked) {
    Values rows = f(rows_at(operands, i));
    for (std::size_t k = 0; k < rows.size(); ++k) {
      stacked[k] = scatter(std::move(stacked[k]), i, std::move(rows[k]));
    }
    return stacked;
  };
  return unpacked(for_loop(count, step, std::move(results), place), f.defined);
}

Values eager_map(const Callable& body, const Values& operands, std::int64_t count) {
  std::vector<Values> columns;
  for (std::int64_t i = 0; i < count; ++i) {
    throw_if_cancelled();
    Values rows = body(rows_at(operands, i));
    if (i > 0 && rows.size() != columns.size()) throw Error("map: the number of results changes");
    columns.resize(rows.size());
    for (std::size_t k = 0; k < rows.size(); ++k) columns[k].push_back(std::move(rows[k]));
  }
  Values results;
  for (Values& column : columns) {
    results.push_back(column[0].defined() ? stack(std::move(column)) : Value());
  }
  return results;
}

}  // namespace

Values map(const Callable& body, const Values& operands, SourceLocation place) {
  infer(kRowCount, {}, operands);
  const std::int64_t count = operands[0].shape()[0];
  // Without rows, only a trace can tell the shapes of the results.
  if (loops_run_eagerly() && count > 0) return eager_map(body, operands, count);
  return traced_map(RowFunction(body, operands, place), operands, place);
}

Values vectorized_map(const Callable& body, const Values& operands, SourceLocation place) {
  infer(kRowCount, {}, operands);
  const RowFunction f(body, operands, place);
  if (!std::ranges::all_of(operands, is_static_tensor, &Value::type)) {
    return traced_map(f, operands, place);
  }
  const std::int64_t size = operands[0].shape()[0];
  Values all = joined(operands, f.traced.captures);
  const BatchedGraph& whole =
      batched_graph(*f.traced.graph, resized(Mask(operands.size(), true), all.size()), size);
  return unpacked(broadcast_batch(whole.replay(std::move(all)), size), f.defined);
}

}  // namespace felsen::ad
