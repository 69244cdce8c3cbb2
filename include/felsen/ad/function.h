// Traced functions.
//
// The capture rule: a value from outside the function being traced, concrete or symbolic, becomes
// a trailing parameter of its graph and an operand of the call. Loop bodies, branches and custom
// gradients follow the same rule, at any depth.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "felsen/ad/source_location.h"
#include "felsen/ad/value.h"

#pragma GCC visibility push(default)
namespace felsen::ad {

/// Records `body` as a graph once for each list of argument types, and runs that graph.
///
/// C++ state that `body` reads, and which values it captures, are fixed when it is traced. A trace
/// that captured a symbolic value is not kept. Copies share their traces, and may be called from
/// several threads at once.
class Function {
 public:
  explicit Function(Callable body, std::string name = "function",
                    SourceLocation place = SourceLocation::current());

  Values operator()(Values arguments) const;

  /// The graph for such arguments as text, with its captures and the graphs inside it.
  std::string dump(const Values& arguments) const;

  /// How many times `body` has been traced.
  std::size_t trace_count() const;

 private:
  class Traces;
  std::shared_ptr<Traces> traces_;
};

/// While it lives, this thread runs functions, loops and maps as plain C++ on concrete values,
/// which can be printed. A custom gradient is still traced if it is being differentiated.
class RunEagerly {
 public:
  explicit RunEagerly(bool enabled = true);
  ~RunEagerly();
  RunEagerly(const RunEagerly&) = delete;
  RunEagerly& operator=(const RunEagerly&) = delete;

 private:
  bool outer_;
};

}  // namespace felsen::ad
#pragma GCC visibility pop
