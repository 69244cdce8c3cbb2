// The switch that `RunEagerly` sets.
#pragma once

namespace felsen::ad {

/// Whether a loop should run as C++: the switch is on, and values are concrete.
bool loops_run_eagerly();

}  // namespace felsen::ad
