// Functions with derivative rules of their own.
#pragma once

#include <functional>
#include <memory>

#include "felsen/ad/source_location.h"
#include "felsen/ad/value.h"

#pragma GCC visibility push(default)
namespace felsen::ad {

/// What the forward function of a custom gradient returns. Made by `with_gradient`.
struct WithGradient {
  struct Rules;
  Values outputs;
  std::shared_ptr<const Rules> rules;
};

/// Attaches rules to the outputs of a forward function. They are traced before this returns, so
/// they may refer to the forward function's locals.
///
/// `backward` maps one cotangent per output to one per argument, where `Value()` is zero.
/// `forward` maps one tangent per argument to one per output; without it, `backward` is transposed.
WithGradient with_gradient(Values outputs, const Callable& backward, const Callable& forward = {});

/// A function that computes `body` and is differentiated in its arguments by the attached rules.
/// Reals that `body` captures are differentiated through `body` itself, and so, at higher orders,
/// are the values that the rules use.
Callable custom_gradient(std::function<WithGradient(Values)> body,
                         SourceLocation place = SourceLocation::current());

}  // namespace felsen::ad
#pragma GCC visibility pop
