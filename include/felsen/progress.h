// Watching a long analysis, and ending it early.
#pragma once

#include <functional>
#include <string>

#include "felsen/error.h"

#pragma GCC visibility push(default)
namespace felsen {

/// Each is optional.
struct Monitor {
  Warn warn;
  /// Hears what is being done, and the share that is done, which is negative if unknown.
  std::function<void(const std::string&, double)> progress;
  /// Asked often, from any thread. Once it holds, the analysis returns what it has. Processes that
  /// share an analysis must get the same answers.
  std::function<bool()> is_cancelled;
};

/// Runs `work`, and returns whether it ended. Once the monitor is cancelled, felsen's long
/// computations within it, such as a Hessian, are left by an exception, which this catches.
bool unless_cancelled(const Monitor& monitor, const std::function<void()>& work);

}  // namespace felsen
#pragma GCC visibility pop
