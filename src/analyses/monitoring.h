// Using a `Monitor`, any of whose functions may be empty.
#pragma once

#include <string>

#include "felsen/progress.h"

namespace felsen {

inline void show_progress(const Monitor& monitor, const std::string& activity, double share = -1) {
  if (monitor.progress) monitor.progress(activity, share);
}

inline bool is_cancelled(const Monitor& monitor) {
  return monitor.is_cancelled && monitor.is_cancelled();
}

}  // namespace felsen
