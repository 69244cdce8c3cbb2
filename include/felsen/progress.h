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

}  // namespace felsen
#pragma GCC visibility pop
