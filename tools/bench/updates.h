// The benchmark's rows for samplers: one proposal, its value, and its rejection.
#pragma once

#include <span>

#include "tools/bench/workload.h"

namespace felsen::bench {

/// Throws unless felsen and libpll agree on every proposal.
void report_updates(std::span<const Workload> workloads, int turns);

}  // namespace felsen::bench
