#include "src/analyses/monitoring.h"

namespace felsen {

bool unless_cancelled(const Monitor& monitor, const std::function<void()>& work) {
  if (is_cancelled(monitor)) return false;
  const CancellationScope scope(&monitor.is_cancelled);
  try {
    work();
    return true;
  } catch (const Cancelled&) {
    return false;
  }
}

}  // namespace felsen
