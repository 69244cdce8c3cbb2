// The benchmark's rows for how well the vectors and the cores are used.
#pragma once

#include <vector>

#include "tools/bench/workload.h"

namespace felsen::bench {

/// Numbers of categories that fill the vectors less well than four.
void report_categories(int turns);
/// Each instruction set that this processor runs, against the next wider.
void report_vectors(const std::vector<Workload>& workloads, int turns);
/// Throws unless two threads give the same bits as one.
void report_threads(const std::vector<Workload>& workloads, int turns);

}  // namespace felsen::bench
