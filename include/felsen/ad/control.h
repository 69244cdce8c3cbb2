// Control flow that depends on tensors. Bodies may use any value of an enclosing scope.
#pragma once

#include <functional>

#include "felsen/ad/source_location.h"
#include "felsen/ad/value.h"

#pragma GCC visibility push(default)
namespace felsen::ad {

/// Replaces `state` by `body(state)` while `condition(state)`, a boolean scalar, holds. The state
/// keeps its types and shapes. Time and memory are linear in the trips, in reverse mode too.
Values while_loop(const std::function<Value(const Values&)>& condition, const Callable& body,
                  Values state, SourceLocation place = SourceLocation::current());

/// Replaces `state` by `body(i, state)` for `i` from 0 to `count` - 1.
Values for_loop(const Value& count, const std::function<Values(const Value&, Values)>& body,
                Values state, SourceLocation place = SourceLocation::current());

/// Runs one of two branches, which return the same types.
Values cond(const Value& predicate, const std::function<Values()>& if_true,
            const std::function<Values()>& if_false,
            SourceLocation place = SourceLocation::current());

/// Calls `body` on row `i` of every operand, for each `i` in turn, and stacks the results.
Values map(const Callable& body, const Values& operands,
           SourceLocation place = SourceLocation::current());

/// The result of `map`, from operations on the whole batch. What cannot be batched runs as a
/// `map`: an operation without a rule, a loop or branch whose condition differs between rows, and
/// a body with unknown extents or a loop's reverse pass.
Values vectorized_map(const Callable& body, const Values& operands,
                      SourceLocation place = SourceLocation::current());

}  // namespace felsen::ad
#pragma GCC visibility pop
