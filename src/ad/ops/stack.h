// The stacks on which loops save their residuals.
//
// A stack is an immutable list of tensors, or of stacks. Its derivative is a stack too, which is
// aligned at the top and continues in zeros below its last cell: the empty stack is zero.
#pragma once

#include <utility>

#include "felsen/ad/value.h"

namespace felsen::ad {

Value empty_stack();
Value push(Value stack, Value top);
/// The rest of the stack, and its top.
std::pair<Value, Value> pop(Value stack, const Type& top);
Value add_stacks(Value a, Value b);

}  // namespace felsen::ad
