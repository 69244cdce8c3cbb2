// Using a `Monitor`, any of whose functions may be empty.
#pragma once

#include <string>

#include "felsen/processes.h"
#include "felsen/progress.h"
#include "src/support/cancellation.h"

namespace felsen {

inline void show_progress(const Monitor& monitor, const std::string& activity, double share = -1) {
  if (monitor.progress) monitor.progress(activity, share);
}

inline bool is_cancelled(const Monitor& monitor) {
  return monitor.is_cancelled && monitor.is_cancelled();
}

/// For one of several like analyses, whose messages begin with its name.
inline Monitor with_prefix(const Monitor& monitor, const std::string& name) {
  return {[&monitor, name](const std::string& text) {
            if (monitor.warn) monitor.warn(name + ": " + text);
          },
          [&monitor, name](const std::string& activity, double share) {
            show_progress(monitor, name + ": " + activity, share);
          },
          monitor.is_cancelled};
}

/// Runs a stage that is worth nothing unless it ends, and returns whether it has. Several processes
/// would stop at different steps, so with them it can only be skipped.
inline bool unless_cancelled(const Monitor& monitor, const ProcessGroup& processes,
                             const std::function<void()>& stage) {
  return !is_cancelled(monitor) &&
         unless_cancelled(processes.size == 1 ? monitor : Monitor(), stage);
}

}  // namespace felsen
